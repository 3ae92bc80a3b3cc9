//! The declarations before the first function, in both directions.

use std::fmt;

use super::words::{Parsed, Words, integer};
use crate::{
    Base, Buffer, Denormals, DepthChange, Domain, Extent, FixedFunctions, FloatControls, Header, Image, ImageShape,
    ImageUsage, Memory, MemoryId, OutputKind, Primitive, Scalar, Spacing, Stage, Tests, Texel,
};

impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(number) => write!(f, "{number}"),
            Self::Specialized(id) => write!(f, "specialized {id}"),
        }
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Guest => f.write_str("guest"),
            Self::Device => f.write_str("device"),
            Self::Shared { words } => write!(f, "shared words {words}"),
            Self::Private { words } => write!(f, "private words {words}"),
            Self::Sampler { binding, is_heap } => write!(f, "sampler binding {binding}{}", heap_word(*is_heap)),
            Self::Image(Image { binding, shape, texel, usage, format, is_heap }) => {
                write!(f, "image binding {binding}, {} {} {}", usage.name(), shape.name(), texel.name())?;
                if *format != 0 {
                    write!(f, ", format {format}")?;
                }
                f.write_str(heap_word(*is_heap))
            }
            Self::Output(output) => write!(f, "output {} {}", output.kind.name(), output.number),
            Self::Buffer(buffer) => {
                write!(f, "buffer binding {}", buffer.binding)?;
                match buffer.base {
                    Base::None => {}
                    Base::Fixed(address) => write!(f, ", base {address:#x}")?,
                    Base::Stored { memory, offset } => write!(f, ", base ${} + {offset}", memory.0)?,
                }
                if buffer.least_bytes != 0 {
                    write!(f, ", least_bytes {}", buffer.least_bytes)?;
                }
                f.write_str(if buffer.read_only { ", read_only" } else { "" })
            }
        }
    }
}

fn heap_word(is_heap: bool) -> &'static str {
    if is_heap { ", heap" } else { "" }
}

/// A line for each part that is not the default.
impl fmt::Display for FixedFunctions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let choices = |fixed: &Self| {
            [
                fixed.tests.name(),
                fixed.depth_change.name(),
                fixed.primitive.name(),
                fixed.domain.name(),
                fixed.spacing.name(),
            ]
        };
        let lines = ["tests", "depth_change", "primitive", "domain", "spacing"].into_iter().zip(choices(self));
        for ((part, choice), _) in lines.zip(choices(&Self::default())).filter(|((_, choice), usual)| choice != usual) {
            writeln!(f, "{part} {choice}")?;
        }
        if self.mesh_limits != [0; 2] {
            let [vertices, primitives] = self.mesh_limits;
            writeln!(f, "mesh_limits {vertices}, {primitives}")?;
        }
        let flags = [(self.clockwise, "clockwise"), (self.feedback, "feedback")];
        flags.iter().filter(|flag| flag.0).try_for_each(|flag| writeln!(f, "{}", flag.1))
    }
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.group_size;
        if self.stage != Stage::Compute {
            writeln!(f, "stage {}", self.stage.name())?;
        }
        write!(f, "{}", self.fixed)?;
        writeln!(f, "wave_size {}\ngroup_size {x}, {y}, {z}", self.wave_size)?;
        if self.maximal_reconvergence {
            writeln!(f, "maximal_reconvergence")?;
        }
        if self.robust_buffers {
            writeln!(f, "robust_buffers")?;
        }
        if self.spare_shared != [0; 2] {
            writeln!(f, "spare_shared {}, {}", self.spare_shared[0], self.spare_shared[1])?;
        }
        if self.lockstep_waves {
            writeln!(f, "lockstep_waves")?;
        }
        if self.images_in_range {
            writeln!(f, "images_in_range")?;
        }
        for (controls, float) in self.float_controls.iter().zip([Scalar::F16, Scalar::F32, Scalar::F64]) {
            if *controls != FloatControls::default() {
                write!(f, "float_controls {}", float.name())?;
                let flags = [
                    (controls.denormals == Denormals::Keep, "keep_denormals"),
                    (controls.denormals == Denormals::Flush, "flush_denormals"),
                    (controls.round_to_nearest, "round_to_nearest"),
                    (controls.keep_special_values, "keep_special_values"),
                    (controls.fused_fma, "fused_fma"),
                    (controls.strict_by_default, "strict_by_default"),
                ];
                flags.iter().filter(|flag| flag.0).try_for_each(|flag| write!(f, " {}", flag.1))?;
                writeln!(f)?;
            }
        }
        self.memories.iter().enumerate().try_for_each(|(id, memory)| writeln!(f, "memory ${id} = {memory}"))
    }
}

/// Reads the name of a memory, given the names of all in order.
pub(super) fn memory_id(words: &mut Words, names: &[&str]) -> Parsed<MemoryId> {
    words.read("a declared memory", |word| Some(MemoryId(names.iter().position(|&name| name == word)? as u32)))
}

/// Reads one declaration into `header`.
pub(super) fn declaration(header: &mut Header, words: &mut Words, memory_names: &[&str]) -> Parsed {
    match words.next() {
        "stage" => header.stage = words.one_of("a stage", Stage::ALL, Stage::name)?,
        "tests" => header.fixed.tests = words.one_of("a time for the tests", Tests::ALL, Tests::name)?,
        "depth_change" => header.fixed.depth_change = words.one_of("a change", DepthChange::ALL, DepthChange::name)?,
        "primitive" => header.fixed.primitive = words.one_of("a primitive", Primitive::ALL, Primitive::name)?,
        "mesh_limits" => header.fixed.mesh_limits = [words.number()?, words.number()?],
        "domain" => header.fixed.domain = words.one_of("a domain", Domain::ALL, Domain::name)?,
        "spacing" => header.fixed.spacing = words.one_of("a spacing", Spacing::ALL, Spacing::name)?,
        "spare_shared" => header.spare_shared = [words.number()?, words.number()?],
        "clockwise" => header.fixed.clockwise = true,
        "feedback" => header.fixed.feedback = true,
        "wave_size" => header.wave_size = words.number()?,
        "group_size" => header.group_size = [extent(words)?, extent(words)?, extent(words)?],
        "maximal_reconvergence" => header.maximal_reconvergence = true,
        "robust_buffers" => header.robust_buffers = true,
        "lockstep_waves" => header.lockstep_waves = true,
        "images_in_range" => header.images_in_range = true,
        "float_controls" => {
            let float = words.read("a float type", |word| {
                Scalar::ALL.into_iter().find(|scalar| scalar.is_float() && scalar.name() == word)
            })?;
            let controls = header.float_controls_mut(float);
            if words.take("keep_denormals") {
                controls.denormals = Denormals::Keep;
            } else if words.take("flush_denormals") {
                controls.denormals = Denormals::Flush;
            }
            controls.round_to_nearest = words.take("round_to_nearest");
            controls.keep_special_values = words.take("keep_special_values");
            controls.fused_fma = words.take("fused_fma");
            controls.strict_by_default = words.take("strict_by_default");
        }
        "memory" => {
            if memory_id(words, memory_names)?.0 as usize != header.memories.len() {
                return Err("the memory is already declared".into());
            }
            words.expect("=")?;
            header.add_memory(memory(words, memory_names)?);
        }
        other => return Err(format!("expected a declaration or a function, found `{other}`")),
    }
    Ok(())
}

fn extent(words: &mut Words) -> Parsed<Extent> {
    if words.take("specialized") { words.number().map(Extent::Specialized) } else { words.number().map(Extent::Fixed) }
}

fn memory(words: &mut Words, names: &[&str]) -> Parsed<Memory> {
    Ok(match words.next() {
        "guest" => Memory::Guest,
        "device" => Memory::Device,
        "shared" => Memory::Shared { words: words.expect("words").and_then(|()| extent(words))? },
        "private" => Memory::Private { words: words.expect("words").and_then(|()| words.number())? },
        "sampler" => Memory::Sampler { binding: binding(words)?, is_heap: words.take("heap") },
        "image" => Memory::Image(Image {
            binding: binding(words)?,
            usage: words.one_of("a usage", ImageUsage::ALL, ImageUsage::name)?,
            shape: words.one_of("a shape", ImageShape::ALL, ImageShape::name)?,
            texel: words.one_of("a kind of texel", Texel::ALL, Texel::name)?,
            format: if words.take("format") { words.number()? } else { 0 },
            is_heap: words.take("heap"),
        }),
        "output" => Memory::Output(words.one_of("an output", OutputKind::ALL, OutputKind::name)?.at(words.number()?)),
        "buffer" => Memory::Buffer(Buffer {
            binding: binding(words)?,
            base: if words.take("base") { base(words, names)? } else { Base::None },
            least_bytes: if words.take("least_bytes") { words.number()? } else { 0 },
            read_only: words.take("read_only"),
        }),
        other => return Err(format!("expected a kind of memory, found `{other}`")),
    })
}

fn binding(words: &mut Words) -> Parsed<u32> {
    words.expect("binding").and_then(|()| words.number())
}

fn base(words: &mut Words, names: &[&str]) -> Parsed<Base> {
    if integer(words.peek()).is_some() {
        return words.number().map(Base::Fixed);
    }
    let memory = memory_id(words, names)?;
    words.expect("+")?;
    Ok(Base::Stored { memory, offset: words.number()? })
}
