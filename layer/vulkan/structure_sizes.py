#!/usr/bin/env python3
"""Writes a header with the size of each structure that Vulkan's registry allows in a pNext chain."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

HEADER = """// Generated from vk.xml by layer/vulkan/structure_sizes.py.
#pragma once

#include <vulkan/vk_layer.h>
#include <vulkan/vulkan_core.h>

#include <cstddef>

namespace cupost {{

/// 0 for a structure that vulkan_core.h does not declare.
constexpr size_t structure_size(VkStructureType type) {{
  switch (type) {{
{cases}    default: return 0;
  }}
}}

}}  // namespace cupost
"""

#: The loader puts these ahead of the application's. The registry has their numbers, but not their members.
LOADER_STRUCTURES = {
    "VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO": "VkLayerInstanceCreateInfo",
    "VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO": "VkLayerDeviceCreateInfo",
}


def is_for_vulkan(element: ElementTree.Element, attribute: str = "api") -> bool:
    """The registry describes Vulkan SC too, and extensions that were never finished."""
    return "vulkan" in element.get(attribute, "vulkan").split(",")


def types_in_core_header(registry: ElementTree.Element) -> set[str]:
    versions = filter(is_for_vulkan, registry.findall("feature"))
    extensions = (
        extension
        for extension in registry.findall("extensions/extension")
        if is_for_vulkan(extension, "supported") and not extension.get("platform")
    )
    return {
        required.attrib["name"]
        for part in (*versions, *extensions)
        for requirement in filter(is_for_vulkan, part.findall("require"))
        for required in requirement.findall("type")
    }


def chained_structures(registry: ElementTree.Element) -> Iterator[tuple[str, str]]:
    """Each one's sType and name."""
    declared = types_in_core_header(registry)
    for structure in filter(is_for_vulkan, registry.findall("types/type[@structextends]")):
        tag = structure.find("member[@values]")
        if tag is not None and structure.attrib["name"] in declared:
            yield tag.attrib["values"], structure.attrib["name"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registry", type=Path, help="vk.xml, of the same version as the headers")
    parser.add_argument("header", type=Path)
    arguments = parser.parse_args()
    structures = dict(chained_structures(ElementTree.parse(arguments.registry).getroot()))
    if not structures:
        raise SystemExit(f"{arguments.registry}: names no structure that extends another")
    cases = (
        f"    case {tag}: return sizeof({name});\n" for tag, name in (LOADER_STRUCTURES | structures).items()
    )
    arguments.header.write_text(HEADER.format(cases="".join(cases)))


if __name__ == "__main__":
    main()
