//! Generates SPIR-V's numbers, and the capability and extension that each needs, from Khronos' grammar files.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;
use shaderlift_testkit::workspace_root;

use crate::tools;

const CAPABILITIES: &str = "Shader Geometry Tessellation TessellationPointSize MeshShadingEXT ClipDistance \
    CullDistance MultiViewport ShaderViewportIndexLayerEXT SampleRateShading InterpolationFunction \
    FragmentBarycentricKHR StencilExportEXT SampleMaskPostDepthCoverage TransformFeedback \
    Int8 Int16 Int64 Float16 Float64 Int64Atomics StorageBuffer8BitAccess \
    StorageBuffer16BitAccess PhysicalStorageBufferAddresses WorkgroupMemoryExplicitLayoutKHR \
    WorkgroupMemoryExplicitLayout16BitAccessKHR GroupNonUniform GroupNonUniformVote GroupNonUniformBallot \
    GroupNonUniformShuffle GroupNonUniformQuad \
    DenormPreserve DenormFlushToZero SignedZeroInfNanPreserve RoundingModeRTE FloatControls2 \
    FMAKHR AtomicFloat16AddEXT AtomicFloat32AddEXT AtomicFloat64AddEXT AtomicFloat16MinMaxEXT AtomicFloat32MinMaxEXT \
    AtomicFloat64MinMaxEXT \
    ImageQuery SampledCubeArray MinLod StorageImageMultisample ImageMSArray StorageImageExtendedFormats \
    StorageImageReadWithoutFormat StorageImageWriteWithoutFormat Int64ImageEXT ShaderNonUniform \
    RuntimeDescriptorArray SampledImageArrayNonUniformIndexing StorageImageArrayNonUniformIndexing";

const OPCODES: &str = "Capability Extension ExtInstImport ExtInst MemoryModel EntryPoint ExecutionMode \
    ExecutionModeId Decorate DecorationGroup GroupDecorate \
    MemberDecorate TypeVoid TypeBool TypeInt TypeFloat TypeVector TypeArray TypeRuntimeArray \
    TypeStruct TypePointer TypeFunction ConstantTrue ConstantFalse Constant ConstantComposite SpecConstant \
    SpecConstantComposite SpecConstantOp Function FunctionParameter FunctionEnd FunctionCall Variable Load Store \
    TypeImage TypeSampler TypeSampledImage SampledImage ImageTexelPointer ImageSampleImplicitLod \
    ImageSampleExplicitLod ImageSampleDrefImplicitLod ImageSampleDrefExplicitLod ImageFetch ImageGather \
    ImageDrefGather ImageRead ImageWrite ImageQuerySizeLod ImageQuerySize ImageQueryLod ImageQueryLevels \
    ImageQuerySamples \
    AccessChain ArrayLength VectorExtractDynamic VectorInsertDynamic VectorShuffle CompositeConstruct \
    CompositeExtract CompositeInsert ConvertFToU ConvertFToS ConvertSToF ConvertUToF UConvert SConvert FConvert \
    ConvertUToPtr Bitcast FNegate IAdd FAdd ISub FSub IMul FMul UDiv FDiv UMod UMulExtended SMulExtended IsNan \
    LogicalNotEqual LogicalOr LogicalAnd LogicalNot Select IEqual INotEqual ULessThan SLessThan ULessThanEqual \
    SLessThanEqual FOrdEqual FUnordEqual FOrdNotEqual FUnordNotEqual FOrdLessThan FUnordLessThan FOrdGreaterThan \
    FUnordGreaterThan FOrdLessThanEqual FUnordLessThanEqual FOrdGreaterThanEqual FUnordGreaterThanEqual \
    ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical BitwiseOr BitwiseXor BitwiseAnd Not BitFieldSExtract \
    BitFieldUExtract BitReverse BitCount ControlBarrier MemoryBarrier AtomicExchange AtomicCompareExchange AtomicIAdd \
    AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax AtomicAnd AtomicOr AtomicXor AtomicFAddEXT AtomicFMinEXT \
    AtomicFMaxEXT Phi LoopMerge SelectionMerge Label Branch BranchConditional Switch Return ReturnValue Unreachable \
    Fwidth Kill SetMeshOutputsEXT GroupNonUniformAny GroupNonUniformBroadcast GroupNonUniformBallot GroupNonUniformShuffle \
    GroupNonUniformQuadBroadcast GroupNonUniformQuadSwap FmaKHR";

const GLSL_INSTRUCTIONS: &str = "RoundEven Trunc FAbs Floor Ceil Sin Cos Exp2 Log2 Sqrt InverseSqrt UMin SMin UMax \
    SMax Fma Ldexp FindILsb FindUMsb NMin NMax InterpolateAtCentroid InterpolateAtSample";

/// Each kind of operand, with the enumerants that the writer uses.
const OPERANDS: &[(&str, &str)] = &[
    ("ExecutionModel", "Vertex TessellationControl TessellationEvaluation Fragment GLCompute MeshEXT"),
    ("AddressingModel", "Logical PhysicalStorageBuffer64"),
    ("MemoryModel", "GLSL450"),
    (
        "ExecutionMode",
        "LocalSize DenormPreserve DenormFlushToZero SignedZeroInfNanPreserve RoundingModeRTE FPFastMathDefault \
        MaximallyReconvergesKHR OriginUpperLeft EarlyFragmentTests PostDepthCoverage DepthReplacing DepthLess \
        DepthGreater StencilRefReplacingEXT OutputVertices OutputPrimitivesEXT OutputPoints OutputLinesEXT \
        OutputTrianglesEXT Isolines Triangles Quads SpacingEqual SpacingFractionalOdd SpacingFractionalEven \
        VertexOrderCw VertexOrderCcw PointMode Xfb",
    ),
    ("StorageClass", "Input Output Workgroup Private StorageBuffer PhysicalStorageBuffer UniformConstant Image"),
    (
        "Decoration",
        "Location Index Flat NoPerspective Centroid Sample Patch PerVertexKHR PerPrimitiveEXT XfbBuffer XfbStride \
        SpecId Block ArrayStride BuiltIn Aliased Coherent NonWritable Binding DescriptorSet Offset NoContraction \
        NonUniform",
    ),
    (
        "BuiltIn",
        "WorkgroupSize WorkgroupId NumWorkgroups \
        LocalInvocationId LocalInvocationIndex SubgroupId SubgroupLocalInvocationId \
        VertexIndex InstanceIndex PrimitiveId TessCoord FragCoord PointCoord FrontFacing HelperInvocation SampleId \
        SampleMask BaryCoordKHR BaryCoordNoPerspKHR Position PointSize ClipDistance CullDistance Layer ViewportIndex \
        TessLevelOuter TessLevelInner FragDepth FragStencilRefEXT PrimitivePointIndicesEXT PrimitiveLineIndicesEXT \
        PrimitiveTriangleIndicesEXT CullPrimitiveEXT",
    ),
    ("Scope", "Device Workgroup Subgroup"),
    ("MemorySemantics", "Relaxed AcquireRelease UniformMemory WorkgroupMemory ImageMemory"),
    ("Dim", "2D 3D Cube"),
    ("ImageOperands", "Bias Lod Grad ConstOffset Sample MinLod"),
    (
        "ImageFormat",
        "Unknown R8 R8Snorm R8ui R8i Rg8 Rg8Snorm Rg8ui Rg8i Rgba8 Rgba8Snorm Rgba8ui Rgba8i Rgb10A2 Rgb10a2ui R16 \
        R16Snorm R16ui R16i R16f Rg16 Rg16Snorm Rg16ui Rg16i Rg16f Rgba16 Rgba16Snorm Rgba16ui Rgba16i Rgba16f R32ui \
        R32i R32f Rg32ui Rg32i Rg32f Rgba32ui Rgba32i Rgba32f R64ui R11fG11fB10f",
    ),
    ("FunctionControl", "DontInline"),
    ("MemoryAccess", "Volatile Aligned"),
    ("FPFastMathMode", "NotNaN NotInf NSZ"),
];

const NOTICE: &str = "//!\n//! Generated by `cargo xtask grammar` from the SPIR-V grammar, \
    © The Khronos Group Inc., under the MIT licence.\n";

#[derive(clap::Args)]
pub struct Grammar {
    /// The folder of the grammar files [default: that of conda-forge's spirv-headers, which is installed]
    #[arg(long)]
    folder: Option<PathBuf>,
}

impl Grammar {
    pub fn execute(self) -> Result<()> {
        let folder = match self.folder {
            Some(folder) => folder,
            None => tools::conda_prefix("headers", &["spirv-headers"])?.join("include/spirv/unified1"),
        };
        for (path, text) in generate(&folder)? {
            let path = workspace_root().join(path);
            std::fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
            tools::run(Command::new("rustfmt").arg(path))?;
        }
        Ok(())
    }
}

/// One named number of the grammar.
struct Entry<'a> {
    name: &'a str,
    number: u64,
    details: &'a Value,
}

/// The path in the workspace and the text of each generated file, given the folder of the grammar files.
fn generate(folder: &Path) -> Result<[(&'static str, String); 2]> {
    let core = read(&folder.join("spirv.core.grammar.json"))?;
    let glsl = read(&folder.join("extinst.glsl.std.450.grammar.json"))?;
    let enumerants = |kind: &str, names| {
        let found = items(&core["operand_kinds"]).find(|operand| operand["kind"] == kind);
        select(&found.with_context(|| format!("the grammar has no {kind}"))?["enumerants"], "", names)
    };

    let mut extensions = BTreeSet::new();
    let mut numbers = format!("//! SPIR-V's numbers, and what each needs.\n{NOTICE}\n");
    numbers += "#![allow(clippy::upper_case_acronyms, clippy::enum_variant_names)]\n\n";
    numbers += "use shaderlift_target::{Capability, Extension, Version};\n\nuse crate::needs::{Enumerant, Needs};\n\n";
    writeln!(numbers, "pub const MAGIC: u32 = {};", core["magic_number"].as_str().context("no magic number")?)?;

    let mut kinds = vec![
        ("Opcode", select(&core["instructions"], "Op", OPCODES)?),
        ("Glsl", select(&glsl["instructions"], "", GLSL_INSTRUCTIONS)?),
    ];
    for &(kind, names) in OPERANDS {
        kinds.push((kind, enumerants(kind, names)?));
    }
    for (kind, entries) in &kinds {
        writeln!(numbers, "\n#[derive(Clone, Copy, Debug, PartialEq, Eq)]\npub enum {kind} {{")?;
        for entry in entries {
            let prefix = if entry.name.starts_with(|first: char| first.is_ascii_digit()) { "_" } else { "" };
            writeln!(numbers, "    {prefix}{} = {},", entry.name, entry.number)?;
        }
        numbers += "}\n";
        numbers += &implementation(kind, entries, "self as u32", &mut extensions)?;
    }

    let capabilities = enumerants("Capability", CAPABILITIES)?;
    let arms: String =
        capabilities.iter().map(|entry| format!("            Self::{} => {},\n", entry.name, entry.number)).collect();
    numbers +=
        &implementation("Capability", &capabilities, &format!("match self {{\n{arms}        }}"), &mut extensions)?;

    let mut names = format!("//! SPIR-V's capabilities and extensions.\n{NOTICE}\nuse crate::set::named;\n");
    let capabilities = capabilities.iter().map(|entry| (entry.name.to_owned(), entry.name));
    names += &named("A capability that a SPIR-V module declares.", "Capability", "capability", capabilities);
    let extensions = extensions.into_iter().map(|name| (extension_variant(name), name));
    names += &named("An extension of SPIR-V.", "Extension", "SPIR-V extension", extensions);
    Ok([("crates/spirv/src/grammar.rs", numbers), ("crates/target/src/capability.rs", names)])
}

fn read(path: &Path) -> Result<Value> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    serde_json::from_slice(&bytes).with_context(|| format!("{} is not JSON", path.display()))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn select<'a>(list: &'a Value, prefix: &str, names: &'a str) -> Result<Vec<Entry<'a>>> {
    let entry = |name| {
        let full = format!("{prefix}{name}");
        let details = items(list).find(|item| item["opname"] == full || item["enumerant"] == full)?;
        let number = details.get("opcode").unwrap_or(&details["value"]);
        // The bits of a mask are written as hexadecimal text.
        let mask = || u64::from_str_radix(number.as_str()?.strip_prefix("0x")?, 16).ok();
        Some(Entry { name, number: number.as_u64().or_else(mask)?, details })
    };
    names.split_whitespace().map(|name| entry(name).with_context(|| format!("the grammar has no {name}"))).collect()
}

/// `KhrFloatControls2` for `SPV_KHR_float_controls2`.
fn extension_variant(name: &str) -> String {
    name.split('_').skip(1).map(|word| word[..1].to_uppercase() + &word[1..].to_lowercase()).collect()
}

fn implementation<'a>(
    kind: &str,
    entries: &[Entry<'a>],
    number: &str,
    extensions: &mut BTreeSet<&'a str>,
) -> Result<String> {
    let mut arms = String::new();
    for Entry { name, details, .. } in entries {
        let strings = |key| items(&details[key]).filter_map(Value::as_str);
        let known = |name: &&str| CAPABILITIES.split_whitespace().any(|known| known == *name);
        // Where any of several will do, the choice depends on an operand's type and is left to the writer.
        let capability = match strings("capabilities").filter(known).collect::<Vec<_>>()[..] {
            [only] if only != "Shader" => Some(only),
            _ => None,
        };
        let extension =
            strings("extensions").min_by_key(|name| ["SPV_KHR", "SPV_EXT"].map(|kind| !name.starts_with(kind)));
        extensions.extend(extension);

        let mut needs = String::new();
        if let Some(capability) = capability {
            write!(needs, ".capability(Capability::{capability})")?;
        }
        if let Some(extension) = extension {
            write!(needs, ".extension(Extension::{})", extension_variant(extension))?;
            if let Some((major, minor)) = details["version"].as_str().and_then(|version| version.split_once('.')) {
                write!(needs, ".until(Version({major}, {minor}))")?;
            }
        }
        if !needs.is_empty() {
            writeln!(arms, "            Self::{name} => Some(const {{ &Needs::NOTHING{needs} }}),")?;
        }
    }
    let mut text = format!("\nimpl Enumerant for {kind} {{\n");
    writeln!(text, "    #[inline]\n    fn number(self) -> u32 {{\n        {number}\n    }}")?;
    if !arms.is_empty() {
        writeln!(text, "\n    #[inline]\n    fn needs(self) -> Option<&'static Needs> {{")?;
        writeln!(text, "        match self {{\n{arms}            _ => None,\n        }}\n    }}")?;
    }
    Ok(text + "}\n")
}

fn named<'a>(doc: &str, name: &str, kind: &str, members: impl Iterator<Item = (String, &'a str)>) -> String {
    let rows: String = members.map(|(variant, text)| format!("        {variant} \"{text}\",\n")).collect();
    format!("\nnamed! {{\n    /// {doc}\n    {name} \"{kind}\" {{\n{rows}    }}\n}}\n")
}
