#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0
"""spec_check.py KSRC: checks uapi/memnode.yaml.

It must be valid by the schema in that kernel source tree, and agree with
uapi/memnode.h on every name, number and type, and on each command's attributes.
"""

import re
import sys
from pathlib import Path

import jsonschema
import yaml

UAPI = Path(__file__).resolve().parent.parent / "uapi"


def c_name(name):
    return name.upper().replace("-", "_")


def header_constants(header):
    found = {name: int(value) for name, value in
             re.findall(r"^#define (MEMNODE_\w+)\s+(\d+)$", header, re.M)}
    for body in re.findall(r"^enum \w+ \{(.*?)\};", header, re.M | re.S):
        value = -1
        for name, number, shift in re.findall(
                r"^\t(MEMNODE_\w+)(?:\s+= (\d+)(?: << (\d+))?)?,", body, re.M):
            value = int(number) << int(shift or 0) if number else value + 1
            found[name] = value
    return found


def spec_constants(spec):
    found = {"MEMNODE_FAMILY_VERSION": spec["version"]}
    for definition in spec["definitions"]:
        name = f"memnode-{definition['name']}"
        if definition["type"] == "const":
            found[c_name(name)] = definition["value"]
            continue
        prefix = definition.get("name-prefix", f"{name}-")
        for index, entry in enumerate(definition["entries"],
                                      definition.get("value-start", 0)):
            is_flag = definition["type"] == "flags"
            found[c_name(prefix + entry)] = 1 << index if is_flag else index
    for prefix, items in (("A", spec["attribute-sets"][0]["attributes"]),
                          ("CMD", spec["operations"]["list"])):
        for index, item in enumerate(items, 1):
            found[f"MEMNODE_{prefix}_{c_name(item['name'])}"] = index
    return found


def header_types(header):
    pattern = r"^\tMEMNODE_A_(\w+),\s+/\* (\w+)"
    return dict(re.findall(pattern, header, re.M), PAD="pad")


def spec_types(spec):
    return {c_name(attribute["name"]): attribute["type"]
            for attribute in spec["attribute-sets"][0]["attributes"]}


def header_messages(header):
    """The attributes that the manual gives each command."""
    def attributes(text):
        # The left column of a table names keys.
        text = re.sub(r"\t\t[A-Z_, ]+\t", " ", text)
        return set(re.findall(r"\w+", text)) & set(header_types(header))

    found = {}
    shared = set()
    for command, text in re.findall(
            r"^ \* ([A-Z_]+)(?: \(dump\).*|:.*)?\n((?: \*\t.*\n)+)", header, re.M):
        parts = dict(re.findall(r"\t(\w+):(.*\n(?: \*\t\t.*\n)*)", text))
        request = parts.get("request", "")
        if "as in all dumps below" in request:
            shared = attributes(request)
        found[f"{command} request"] = attributes(request) | shared
        found[f"{command} reply"] = attributes(parts.get("reply", ""))
    return found


def spec_messages(spec):
    found = {}
    for operation in spec["operations"]["list"]:
        messages = operation.get("do", operation.get("dump", {}))
        for way in "request", "reply":
            names = messages.get(way, {}).get("attributes", [])
            found[f"{c_name(operation['name'])} {way}"] = set(map(c_name, names))
    return found


def missing_from_nests(header, spec):
    """The header does not list every member of every nest."""
    nests = {c_name(nest["name"]): {c_name(member["name"])
                                    for member in nest["attributes"]}
             for nest in spec["attribute-sets"][1:]}
    return [f"{nest}: no {member} in memnode.yaml" for nest, text in
            re.findall(r"MEMNODE_A_(\w+),\s+/\* nest(.*)", header)
            for member in re.findall(r"[A-Z_]{2,}", text)
            if member not in nests[nest]]


def differences(in_header, in_spec):
    return [f"{name}: {in_header.get(name)} in memnode.h, "
            f"{in_spec.get(name)} in memnode.yaml"
            for name in sorted(in_header.keys() | in_spec.keys())
            if in_header.get(name) != in_spec.get(name)]


def main(source):
    header = (UAPI / "memnode.h").read_text()
    spec = yaml.safe_load((UAPI / "memnode.yaml").read_text())
    schema = source / "Documentation/netlink" / f"{spec['protocol']}.yaml"
    jsonschema.validate(spec, yaml.safe_load(schema.read_text()))
    problems = (differences(header_constants(header), spec_constants(spec)) +
                differences(header_types(header), spec_types(spec)) +
                differences(header_messages(header), spec_messages(spec)) +
                missing_from_nests(header, spec))
    return "\n".join(problems) or None


sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
