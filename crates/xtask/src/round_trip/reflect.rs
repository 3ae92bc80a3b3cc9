//! Reads what a SPIR-V module takes and gives.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use spirv::{BuiltIn, Decoration, Dim, ExecutionMode, ExecutionModel, ImageFormat, Op, StorageClass};

pub const HEADER_WORDS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Float,
    Signed,
    Unsigned,
    /// A device address.
    Pointer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub class: Class,
    pub bytes: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct ImageType {
    pub class: Class,
    pub dim: Dim,
    pub depth: bool,
    pub arrayed: bool,
    pub multisampled: bool,
    pub storage: bool,
    pub format: ImageFormat,
}

/// A vector at a location, into or out of a stage. Larger variables are several.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub location: u32,
    pub component: u32,
    pub scalar: Scalar,
    pub count: usize,
}

/// One number in a block.
#[derive(Clone, Debug)]
pub struct Leaf {
    /// The vector or matrix that it is part of, as GLSL names it.
    pub path: String,
    pub offset: usize,
    pub scalar: Scalar,
    pub row: usize,
    pub rows: usize,
    /// Its column, if it is in a matrix.
    pub column: Option<usize>,
}

#[derive(Clone, Debug)]
pub enum Contents {
    Block { storage: bool, leaves: Vec<Leaf> },
    Image(ImageType),
    Combined(ImageType),
    Sampler,
    AccelerationStructure,
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub set: u32,
    pub binding: u32,
    /// Its length if it is an array, else 1; none if the host chooses.
    pub count: Option<u32>,
    pub contents: Contents,
}

/// The words of a module, with an index of its definitions.
pub struct Reflection<'a> {
    pub model: ExecutionModel,
    pub entry: String,
    words: &'a [u32],
    modes: Vec<&'a [u32]>,
    definitions: HashMap<u32, (Op, &'a [u32])>,
    /// For an id and perhaps one of its members, the position of a decoration's operand.
    decorations: HashMap<(u32, Option<u32>, Decoration), usize>,
    names: HashMap<(u32, Option<u32>), String>,
    /// Each global variable with its class and the type that it holds.
    variables: Vec<(u32, StorageClass, u32)>,
}

fn text(words: &[u32]) -> String {
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The opcode and operands of each instruction, with the position of its first operand.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = Result<(u32, &[u32], usize)>> {
    let mut next = HEADER_WORDS;
    std::iter::from_fn(move || {
        let (first, start) = (words.get(next)?, next + 1);
        next += (first >> 16) as usize;
        Some(words.get(start..next).map(|operands| (first & 0xffff, operands, start)).context("the file is not SPIR-V"))
    })
}

impl<'a> Reflection<'a> {
    /// Reads the first entry point of a valid module.
    pub fn new(words: &'a [u32]) -> Result<Self> {
        let (modes, definitions, decorations, names, variables) = Default::default();
        let (model, entry) = (ExecutionModel::Kernel, String::new());
        let mut module = Self { model, entry, words, modes, definitions, decorations, names, variables };
        for instruction in instructions(words) {
            let (op, operands, position) = instruction?;
            Op::from_u32(op).and_then(|op| module.note(op, operands, position));
        }
        Ok(module)
    }

    fn note(&mut self, op: Op, operands: &'a [u32], position: usize) -> Option<()> {
        match (op, operands) {
            (Op::EntryPoint, [model, _, name @ ..]) if self.entry.is_empty() => {
                (self.model, self.entry) = (ExecutionModel::from_u32(*model)?, text(name));
            }
            (Op::ExecutionMode | Op::ExecutionModeId, [_, mode @ ..]) => self.modes.push(mode),
            (Op::Name, [id, name @ ..]) => _ = self.names.insert((*id, None), text(name)),
            (Op::MemberName, [id, member, name @ ..]) => _ = self.names.insert((*id, Some(*member)), text(name)),
            (Op::Decorate, &[id, kind, ..]) => {
                _ = self.decorations.insert((id, None, Decoration::from_u32(kind)?), position + 2)
            }
            (Op::MemberDecorate, &[id, member, kind, ..]) => {
                self.decorations.insert((id, Some(member), Decoration::from_u32(kind)?), position + 3);
            }
            (Op::Variable, &[pointer, id, class, ..]) => {
                let held = *self.definition(pointer).1.get(1)?;
                self.variables.push((id, StorageClass::from_u32(class)?, held));
            }
            (Op::Constant | Op::SpecConstant | Op::SpecConstantOp, [_, id, rest @ ..]) => {
                _ = self.definitions.insert(*id, (op, rest))
            }
            (_, [id, rest @ ..]) if op.is_type() && op != Op::TypeForwardPointer => {
                _ = self.definitions.insert(*id, (op, rest))
            }
            _ => {}
        }
        Some(())
    }

    pub fn definition(&self, id: u32) -> (Op, &'a [u32]) {
        self.definitions.get(&id).copied().unwrap_or((Op::Nop, &[]))
    }

    pub fn decoration(&self, id: u32, member: Option<u32>, kind: Decoration) -> Option<u32> {
        self.decorations.get(&(id, member, kind)).map(|&position| self.words[position])
    }

    fn name(&self, id: u32, member: Option<u32>) -> &str {
        self.names.get(&(id, member)).map_or("", String::as_str)
    }

    /// The value of an integer constant, with specialisation constants at their defaults.
    fn constant(&self, id: u32) -> Result<u32> {
        Ok(match self.definition(id) {
            (Op::Constant | Op::SpecConstant, &[value, ..]) => value,
            (Op::SpecConstantOp, &[op, a, b]) if op == Op::IAdd as u32 => self.constant(a)? + self.constant(b)?,
            (Op::SpecConstantOp, &[op, a, b]) if op == Op::IMul as u32 => self.constant(a)? * self.constant(b)?,
            _ => bail!("a size is too hard to work out"),
        })
    }

    /// The operands of an execution mode.
    pub fn mode(&self, mode: ExecutionMode) -> Option<&'a [u32]> {
        self.modes.iter().find_map(|words| words.strip_prefix(&[mode as u32]))
    }

    pub fn group_height(&self) -> Result<u32> {
        let by_id = self.mode(ExecutionMode::LocalSizeId).map(|size| self.constant(size[1]));
        by_id.unwrap_or_else(|| {
            self.mode(ExecutionMode::LocalSize).map(|size| size[1]).context("there is no group size")
        })
    }

    /// Whether a variable of its own holds `builtin`.
    pub fn has_builtin(&self, builtin: BuiltIn) -> bool {
        self.variables.iter().any(|&(id, ..)| self.decoration(id, None, Decoration::BuiltIn) == Some(builtin as u32))
    }

    /// A scalar or vector type.
    fn vector(&self, ty: u32) -> Result<(Scalar, usize)> {
        let (class, bits) = match self.definition(ty) {
            (Op::TypeVector, &[element, count]) => return Ok((self.vector(element)?.0, count as usize)),
            (Op::TypeFloat, &[bits, ..]) => (Class::Float, bits),
            (Op::TypeInt, &[bits, 0]) => (Class::Unsigned, bits),
            (Op::TypeInt, &[bits, _]) => (Class::Signed, bits),
            (Op::TypePointer, _) => (Class::Pointer, 64),
            (other, _) => bail!("an interface holds {other:?}"),
        };
        Ok((Scalar { class, bytes: bits as usize / 8 }, 1))
    }

    /// The inputs or outputs that have locations. Those of several vertices are given for one.
    pub fn slots(&self, class: StorageClass) -> Result<Vec<Slot>> {
        use ExecutionModel::*;
        let per_vertex = match class {
            StorageClass::Input => matches!(self.model, Geometry | TessellationControl | TessellationEvaluation),
            _ => self.model == TessellationControl,
        };
        let mut slots = Vec::new();
        for &(id, _, ty) in self.variables.iter().filter(|variable| variable.1 == class) {
            let ty = match self.definition(ty) {
                (Op::TypeArray, &[element, _])
                    if per_vertex && self.decoration(id, None, Decoration::Patch).is_none() =>
                {
                    element
                }
                _ => ty,
            };
            let location = self.decoration(id, None, Decoration::Location);
            if let Some(mut location) = location.or(self.decoration(ty, Some(0), Decoration::Location)) {
                let component = self.decoration(id, None, Decoration::Component).unwrap_or(0);
                self.add_slots(ty, &mut location, component, &mut slots)?;
            }
        }
        slots.sort_by_key(|slot| (slot.location, slot.component));
        Ok(slots)
    }

    fn add_slots(&self, ty: u32, next: &mut u32, component: u32, slots: &mut Vec<Slot>) -> Result<()> {
        match self.definition(ty) {
            (Op::TypeMatrix, &[column, count]) => {
                (0..count).try_for_each(|_| self.add_slots(column, next, component, slots))
            }
            (Op::TypeArray, &[element, length]) => {
                (0..self.constant(length)?).try_for_each(|_| self.add_slots(element, next, component, slots))
            }
            (Op::TypeStruct, members) => (0..).zip(members).try_for_each(|(position, &member)| {
                let decoration = |kind| self.decoration(ty, Some(position), kind);
                *next = decoration(Decoration::Location).unwrap_or(*next);
                self.add_slots(member, next, decoration(Decoration::Component).unwrap_or(0), slots)
            }),
            _ => {
                let (scalar, count) = self.vector(ty)?;
                slots.push(Slot { location: *next, component, scalar, count });
                *next += (scalar.bytes * count).div_ceil(16) as u32;
                Ok(())
            }
        }
    }

    /// Its descriptors. An array that ends a block has `open_length` elements.
    pub fn resources(&self, open_length: u32) -> Result<Vec<Resource>> {
        let mut resources = Vec::new();
        for &(id, class, mut ty) in &self.variables {
            let Some(binding) = self.decoration(id, None, Decoration::Binding) else { continue };
            let mut count = Some(1);
            while let (op @ (Op::TypeArray | Op::TypeRuntimeArray), operands) = self.definition(ty) {
                let length = (op == Op::TypeArray).then(|| self.constant(operands[1])).transpose()?;
                (ty, count) = (operands[0], count.zip(length).map(|(outer, inner)| outer * inner));
            }
            let contents = match self.definition(ty) {
                (Op::TypeImage, _) => Contents::Image(self.image(ty)?),
                (Op::TypeSampledImage, &[image]) => Contents::Combined(self.image(image)?),
                (Op::TypeSampler, _) => Contents::Sampler,
                (Op::TypeAccelerationStructureKHR, _) => Contents::AccelerationStructure,
                _ => Contents::Block {
                    storage: class == StorageClass::StorageBuffer
                        || self.decoration(ty, None, Decoration::BufferBlock).is_some(),
                    leaves: self.leaves(ty, open_length)?,
                },
            };
            let set = self.decoration(id, None, Decoration::DescriptorSet).unwrap_or(0);
            resources.push(Resource { set, binding, count, contents });
        }
        Ok(resources)
    }

    pub fn push_constants(&self) -> Result<Vec<Leaf>> {
        let block = self.variables.iter().find(|variable| variable.1 == StorageClass::PushConstant);
        block.map_or(Ok(Vec::new()), |&(_, _, ty)| self.leaves(ty, 0))
    }

    fn image(&self, ty: u32) -> Result<ImageType> {
        let &[sampled_type, dim, depth, arrayed, multisampled, sampled, format, ..] = self.definition(ty).1 else {
            bail!("an image type is cut short")
        };
        Ok(ImageType {
            class: self.vector(sampled_type)?.0.class,
            dim: Dim::from_u32(dim).context("an image has an unknown dimension")?,
            depth: depth == 1,
            arrayed: arrayed == 1,
            multisampled: multisampled == 1,
            storage: sampled == 2,
            format: ImageFormat::from_u32(format).context("an image has an unknown format")?,
        })
    }

    fn leaves(&self, block: u32, open_length: u32) -> Result<Vec<Leaf>> {
        // Each item is a type, its path, its offset, and the member of a struct that says how its matrices lie.
        let (mut leaves, mut pending) = (Vec::new(), vec![(block, String::new(), 0, (0, None))]);
        while let Some((ty, path, offset, member)) = pending.pop() {
            let (column, columns) = match self.definition(ty) {
                (Op::TypeStruct, members) => {
                    for (position, &inner) in (0..).map(Some).zip(members) {
                        let path =
                            format!("{path}{}{}", if path.is_empty() { "" } else { "." }, self.name(ty, position));
                        let offset = offset + self.decoration(ty, position, Decoration::Offset).unwrap_or(0) as usize;
                        pending.push((inner, path, offset, (ty, position)));
                    }
                    continue;
                }
                (Op::TypeArray | Op::TypeRuntimeArray, operands) => {
                    let length = operands.get(1).map_or(Ok(open_length), |&length| self.constant(length))? as usize;
                    let stride = self.decoration(ty, None, Decoration::ArrayStride).unwrap_or(0) as usize;
                    pending.extend(
                        (0..length)
                            .map(|index| (operands[0], format!("{path}[{index}]"), offset + index * stride, member)),
                    );
                    continue;
                }
                (Op::TypeMatrix, &[column, columns]) => (column, Some(columns as usize)),
                _ => (ty, None),
            };
            let (scalar, rows) = self.vector(column)?;
            let stride = self.decoration(member.0, member.1, Decoration::MatrixStride).unwrap_or(0) as usize;
            let row_major = columns.is_some() && self.decoration(member.0, member.1, Decoration::RowMajor).is_some();
            let (row_step, column_step) = if row_major { (stride, scalar.bytes) } else { (scalar.bytes, stride) };
            for (column, row) in (0..columns.unwrap_or(1)).flat_map(|column| (0..rows).map(move |row| (column, row))) {
                let offset = offset + row * row_step + column * column_step;
                leaves.push(Leaf { path: path.clone(), offset, scalar, row, rows, column: columns.and(Some(column)) });
            }
        }
        leaves.sort_by_key(|leaf| leaf.offset);
        Ok(leaves)
    }

    /// The class and name of each variable that has a decoration, and the position of that decoration's operand.
    /// A block goes by the name of its type, as it does when OpenGL links a program.
    pub fn decorated(&self, kind: Decoration) -> Vec<(StorageClass, String, usize)> {
        let describe = |&(id, class, mut ty): &(u32, StorageClass, u32)| {
            while let (Op::TypeArray, &[element, _]) = self.definition(ty) {
                ty = element;
            }
            let named = if self.decoration(ty, None, Decoration::Block).is_some() { ty } else { id };
            Some((class, self.name(named, None).to_owned(), *self.decorations.get(&(id, None, kind))?))
        };
        self.variables.iter().filter_map(describe).collect()
    }
}
