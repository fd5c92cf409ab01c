#!/usr/bin/env python3
"""Writes our three tables from Vulkan's registry: vulkan_tables.py VK_XML.

The code that reads each table describes its format.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element, parse

# What a pipeline is made of. Whatever these point to comes along.
ROOTS = """ApplicationInfo SamplerCreateInfo DescriptorSetLayoutCreateInfo PipelineLayoutCreateInfo
ShaderModuleCreateInfo RenderPassCreateInfo RenderPassCreateInfo2 GraphicsPipelineCreateInfo
ComputePipelineCreateInfo RayTracingPipelineCreateInfoKHR ShaderCreateInfoEXT"""

# The extending structures that Fossilize stores member by member. Others are only named.
CHAINED = """AttachmentDescriptionStencilLayout AttachmentReferenceStencilLayout
CustomResolveCreateInfoEXT DepthBiasRepresentationInfoEXT DescriptorSetLayoutBindingFlagsCreateInfo
FragmentShadingRateAttachmentInfoKHR GraphicsPipelineLibraryCreateInfoEXT MemoryBarrier2
MultisampledRenderToSingleSampledInfoEXT MutableDescriptorTypeCreateInfoEXT
PipelineColorBlendAdvancedStateCreateInfoEXT PipelineColorWriteCreateInfoEXT
PipelineCreateFlags2CreateInfo PipelineDiscardRectangleStateCreateInfoEXT
PipelineFragmentDensityMapLayeredCreateInfoVALVE PipelineFragmentShadingRateStateCreateInfoKHR
PipelineLibraryCreateInfoKHR PipelineRasterizationConservativeStateCreateInfoEXT
PipelineRasterizationDepthClipStateCreateInfoEXT PipelineRasterizationLineStateCreateInfo
PipelineRasterizationProvokingVertexStateCreateInfoEXT PipelineRasterizationStateStreamCreateInfoEXT
PipelineRenderingCreateInfo PipelineRobustnessCreateInfo PipelineSampleLocationsStateCreateInfoEXT
PipelineShaderStageRequiredSubgroupSizeCreateInfo PipelineTessellationDomainOriginStateCreateInfo
PipelineVertexInputDivisorStateCreateInfo PipelineViewportDepthClampControlCreateInfoEXT
PipelineViewportDepthClipControlCreateInfoEXT
RayTracingPipelineClusterAccelerationStructureCreateInfoNV RenderPassCreationControlEXT
RenderPassFragmentDensityMapCreateInfoEXT RenderPassInputAttachmentAspectCreateInfo
RenderPassMultiviewCreateInfo RenderingAttachmentLocationInfo RenderingInputAttachmentIndexInfo
SamplerBorderColorComponentMappingCreateInfoEXT SamplerCustomBorderColorCreateInfoEXT
SamplerReductionModeCreateInfo SubpassDescriptionDepthStencilResolve"""

# What the rules ask of a device, apart from its features.
PROPERTIES = """Limits Vulkan11Properties Vulkan12Properties SubgroupSizeControlProperties
MeshShaderPropertiesEXT MeshShaderPropertiesNV CooperativeMatrixPropertiesKHR
CooperativeMatrix2PropertiesNV TransformFeedbackPropertiesEXT RayTracingPipelinePropertiesKHR
AccelerationStructurePropertiesKHR PushDescriptorProperties InlineUniformBlockProperties
ShaderLongVectorPropertiesEXT ExtendedDynamicState3PropertiesEXT"""
MATRICES = """CooperativeMatrixPropertiesKHR CooperativeMatrixPropertiesNV
CooperativeMatrixFlexibleDimensionsPropertiesNV"""

# Where Fossilize departs from Vulkan's names and nesting.
KEYS = {
    "pVertexBindingDescriptions": "bindings",
    "pVertexAttributeDescriptions": "attributes",
    "pDynamicStates": "dynamicState",
}
FLATTENED = {
    ("VkRect2D", "offset"),
    ("VkRect2D", "extent"),
    ("VkPhysicalDeviceFeatures2", "features"),
}

SCALARS = {
    "char": "u8", "uint8_t": "u8", "uint16_t": "u16", "uint32_t": "u32", "int32_t": "i32",
    "uint64_t": "u64", "VkDeviceSize": "u64", "size_t": "size", "float": "f32", "VkBool32": "u32",
    "VkSampleMask": "u32",
}  # fmt: skip
BASELINE = ("1.0", "1.1", "1.2")


def named(names: str, prefix: str = "Vk") -> list[str]:
    return [prefix + name for name in names.split()]


def for_vulkan(element: Element) -> bool:
    return "vulkan" in element.get("api", element.get("supported", "vulkan")).split(",")


def short(name: str) -> str:
    return re.sub(r"VK_\w*VERSION_1_(\d)", r"1.\1", name)


class Registry:
    def __init__(self, path: str) -> None:
        self.root = parse(path).getroot()
        types = filter(for_vulkan, self.root.findall("types/type"))
        self.types = {it.get("name") or it.findtext(".//name", ""): it for it in types}
        extensions = filter(for_vulkan, self.root.findall("extensions/extension"))
        self.extensions = {it.attrib["name"]: it for it in extensions}
        self.sources: dict[str, list[str]] = defaultdict(list)
        self.offers: dict[str, list[str]] = defaultdict(list)
        self.aliases = {
            name: it.attrib["alias"] for name, it in self.types.items() if it.get("alias")
        }
        self.numbers: dict[str, int] = {}
        self.groups: dict[str, list[str]] = defaultdict(list)
        self.used_groups: set[str] = set()
        for group in self.root.findall("enums"):
            for value in filter(for_vulkan, group.findall("enum")):
                self.add_value(value, group.attrib["name"], "")
        base = {name: group for group, names in self.groups.items() for name in names}
        for source in [
            *filter(for_vulkan, self.root.findall("feature")),
            *self.extensions.values(),
        ]:
            for block in filter(for_vulkan, source.findall("require")):
                origin = short(source.attrib["name"])
                options = self.depends(f"{origin}+({block.get('depends', '1.0')})")
                for item in filter(for_vulkan, [*block.findall("type"), *block.findall("enum")]):
                    self.sources[item.attrib["name"]].append(origin)
                    self.offers[item.attrib["name"]] += ("+".join(option) for option in options)
                    if item.get("extends"):
                        self.add_value(item, item.attrib["extends"], source.attrib["number"])
        for name in base.keys() - self.sources.keys():
            self.sources[name], self.offers[name] = self.sources.get(base[name], ["1.0"]), ["1.0"]
        self.spellings: dict[str, list[str]] = defaultdict(list)
        for name in self.sources:
            self.spellings[self.real(name)].append(name)

    def add_value(self, value: Element, group: str, extension: str) -> None:
        name, known = value.attrib["name"], value.attrib
        if "alias" in known:
            self.aliases[name] = known["alias"]
            return
        if "offset" in known:
            number = (
                10**9 + (int(known.get("extnumber", extension)) - 1) * 1000 + int(known["offset"])
            )
        elif "bitpos" in known:
            number = 1 << int(known["bitpos"])
        elif re.fullmatch(r"\d+|0x\w+", known["value"]):
            number = int(known["value"], 0)
        else:
            return
        if name not in self.numbers:
            self.groups[group].append(name)
        self.numbers[name] = number

    def real(self, name: str) -> str:
        return self.real(self.aliases[name]) if name in self.aliases else name

    def oldest(self, name: str) -> str:
        """The spelling that the most headers have, but no vendor's if there is another."""

        def age(spelling: str) -> tuple[bool, int, bool]:
            ages = [
                int(self.extensions[it].attrib["number"])
                if it in self.extensions
                else 0
                if it < "1.4"
                else 9999
                for it in self.sources[spelling]
            ]
            return (
                spelling.endswith(("NV", "VALVE", "AMD", "ARM", "QCOM")),
                min(ages),
                spelling != self.real(name),
            )

        return min(self.spellings[self.real(name)], key=age)

    def providers(self, name: str) -> str:
        found = {it for spelling in self.spellings[self.real(name)] for it in self.offers[spelling]}
        # Shader objects repeat much of pipelines' state, but do not allow it in a pipeline.
        found = {it for it in found if "VK_EXT_shader_object" not in it} or found
        return self.any_of(sorted(found, key=lambda it: (it.count("+"), it)))

    def any_of(self, options: list[str]) -> str:
        return (
            "-"
            if any(it in BASELINE or not it for it in options)
            else ",".join(dict.fromkeys(options))
        )

    def depends(self, text: str) -> list[list[str]]:
        """An expression of the registry's as alternatives, less what Vulkan 1.2 and the instance give."""
        tokens = re.findall(r"[\w.:]+|\S", short(text))

        def expression() -> list[list[str]]:
            left = term()
            while tokens and tokens[0] != ")":
                is_or, right = tokens.pop(0) == ",", term()
                left = left + right if is_or else [a + b for a in left for b in right]
            return left

        def term() -> list[list[str]]:
            token = tokens.pop(0)
            if token == "(":
                inner = expression()
                tokens.pop(0)
                return inner
            known = self.extensions.get(token, Element("none"))
            given = (
                "::" in token
                or known.get("type") == "instance"
                or short(known.get("promotedto", token)) in BASELINE
            )
            return [[] if given else [token]]

        return expression() if tokens else [[]]

    def members(self, name: str) -> list[Element]:
        return list(filter(for_vulkan, self.types[self.real(name)].findall("member")))

    def type_of(self, name: str, pending: list[str]) -> str:
        if name in SCALARS:
            return SCALARS[name]
        name = self.real(name)
        known = self.types[name]
        if known.get("category") == "struct":
            pending.append(name)
            return self.oldest(name)
        if known.get("category") == "handle":
            return "&" + name
        group = self.real(known.get("requires") or known.get("bitvalues") or name)
        self.used_groups.add(group)
        return ("##" if known.findtext("type") == "VkFlags64" else "#") + group

    def member(self, owner: str, member: Element, pending: list[str]) -> list[str]:
        name, base = member.findtext("name", ""), member.findtext("type", "")
        if (owner, name) in FLATTENED:
            return [
                f"{name}.{it}"
                for inner in self.members(base)
                for it in self.member(base, inner, pending)
            ]
        special = {
            "sType": "sType:u32",
            "pNext": "pNext:chain",
            "pData": "pData:bytes*dataSize",
            "pCode": "pCode:code*codeSize",
            "pSampleMask": "pSampleMask:u32*?",
            "pShaderGroupCaptureReplayHandle": "pShaderGroupCaptureReplayHandle:u8*",
            "customBorderColor": "customBorderColor.uint32=customBorderColor:u32[4]",
        }
        if base != "VkBool32" and name in special:
            return [special[name]]
        declaration = "".join(member.itertext()).replace(member.findtext("comment", "\0"), "")
        if base == "char" and "*" in declaration:
            return [f"{name}:text"]
        shape = "*" + member.get("len", "") if "*" in declaration else ""
        if length := re.search(r"\[(\w+)\]", declaration):
            shape = f"[{self.numbers.get(length[1], length[1])}]"
        key = "=" + KEYS[name] if name in KEYS else ""
        return [f"{name}{key}:{self.type_of(base, pending)}{shape}"]

    def head(self, name: str) -> str:
        tag = self.members(name)[0].get("values")
        tagged = f"{self.oldest(tag)}={self.numbers[self.real(tag)]}" if tag else "-"
        return f"{self.oldest(name)} {tagged} {self.providers(name)}"

    def extending(self, bases: set[str]) -> list[str]:
        return [
            name
            for name, it in self.types.items()
            if bases & set(it.get("structextends", "").split(",")) and self.spellings[name]
        ]

    def structures(self) -> list[str]:
        # A device takes no feature twice. Those up to Vulkan 1.2 come from its own three structures,
        # and newer ones from the extensions' structures, which also serve where they are core.
        features = [
            "VkPhysicalDeviceFeatures2",
            *named("11Features 12Features", "VkPhysicalDeviceVulkan"),
        ]
        features += [
            name
            for name in self.extending({"VkPhysicalDeviceFeatures2"})
            if self.providers(name) != "-"
            and "Vulkan1" not in name
            and all(it.findtext("type") == "VkBool32" for it in self.members(name)[2:])
        ]
        pending = (
            named(ROOTS)
            + named(CHAINED)
            + features
            + named(PROPERTIES, "VkPhysicalDevice")
            + named(MATRICES)
        )
        rows: dict[str, str] = {}
        for name in pending:
            if name not in rows:
                members = [
                    it for member in self.members(name) for it in self.member(name, member, pending)
                ]
                rows[name] = " ".join([self.head(name), *members])
        state = {name for name in rows if not name.startswith("VkPhysicalDevice")}
        return [*rows.values(), *(self.head(it) for it in self.extending(state) if it not in rows)]

    def other_features(self, structures: list[str]) -> list[str]:
        described = {row.split()[0] for row in structures}
        return [
            " ".join(
                [
                    self.head(name).split()[1].split("=")[1],
                    *(it.findtext("name", "") for it in self.members(name)[2:]),
                ]
            )
            for name in self.extending({"VkPhysicalDeviceFeatures2"})
            if self.oldest(name) not in described
        ]

    def enable(self, enable: Element) -> str:
        known = enable.attrib
        if "property" in known:
            return f"{known['member']}&{self.numbers[self.real(known['value'])]}"
        return short(known.get("feature") or known.get("extension") or known["version"])

    def tables(self) -> list[str]:
        rows = []
        for name, it in self.extensions.items():
            options = [
                "+".join(dict.fromkeys(option)) for option in self.depends(it.get("depends", ""))
            ]
            if it.get("type") == "device" and self.any_of(options) != "-":
                rows.append(f"depends {name} {self.any_of(options)}")
        for it in self.root.findall("spirvextensions/*") + self.root.findall("spirvcapabilities/*"):
            rows.append(
                f"spirv {it.attrib['name']} {self.any_of([self.enable(enable) for enable in it])}"
            )
        for group in sorted(self.used_groups):
            values = (it for it in self.groups[group] if self.spellings[it])
            rows += (
                f"value {group} {self.numbers[it]} {self.oldest(it)} {self.providers(it)}"
                for it in values
            )
        for it in self.root.findall("formats/format"):
            parts = it.findall("component")
            if (
                not it.get("compressed")
                and not it.get("chroma")
                and it.attrib["name"] in self.numbers
            ):
                first = parts[0].attrib
                rows.append(
                    f"format {self.numbers[it.attrib['name']]} {first['bits']} {first['numericFormat']}"
                )
        return rows


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    registry = Registry(sys.argv[1])
    version = "".join(registry.types["VK_HEADER_VERSION"].itertext()).split()[-1]
    notice = f"# Written by scripts/vulkan_tables.py from vk.xml, header version {version} (Khronos, Apache-2.0)."
    folder = Path(__file__).resolve().parent.parent / "src"
    structures = registry.structures()
    for path, rows in [
        ("pipeline/description/structures.txt", structures),
        ("pipeline/tables.txt", registry.tables()),
        ("capture/layer/features.txt", registry.other_features(structures)),
    ]:
        (folder / path).write_text("\n".join([notice, *rows, ""]))


if __name__ == "__main__":
    main()
