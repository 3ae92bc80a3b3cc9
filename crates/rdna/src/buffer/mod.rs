//! Accesses through buffer descriptors.
//!
//! The usual descriptor names one run of bytes, and an access is out of range just where it leaves that run. The host
//! binds the run, and the access is a plain one. Any other reads its descriptor when the shader runs (see [`general`]).

mod convert;
mod formatted;
mod general;

use shaderlift_ir::{Access, Builder, Inst, Memory, MemoryId, Module, Op, Type, Value};
use shaderlift_plan::{Binding, Bound, Expander, Flaw, Kind, Request, Use};

use crate::descriptor::{Bounds, BufferDescriptor, buffer};
use crate::instruction::{bit, field};
pub use general::build_function;

/// What kind of instruction an access comes from. Its arguments are an index, an offset and a scalar offset.
#[derive(Clone, Copy, Debug, Default)]
pub struct Form {
    pub scalar: bool,
    pub formatted: bool,
    /// Its components have 16 bits, each in the low half of a word.
    pub narrow: bool,
    /// The format, if the instruction states it.
    pub format: Option<u32>,
}

impl Form {
    pub fn number(self) -> u32 {
        let format = self.format.map_or(0, |format| format << 1 | 1);
        u32::from(self.scalar) | u32::from(self.formatted) << 1 | u32::from(self.narrow) << 2 | format << 3
    }

    fn of(number: u32) -> Self {
        let format = bit(number, 3).then_some(number >> 4);
        Self { scalar: bit(number, 0), formatted: bit(number, 1), narrow: bit(number, 2), format }
    }
}

/// The variant of a use by scalar instructions, which read fewer fields and have their own idea of the size.
const SCALAR: u32 = 1;

/// Flags of a use. Some access has an index.
const INDEXED: u32 = 1;
/// Some access takes its format from the descriptor.
const FORMATTED: u32 = 2;
/// Some access has an offset that is known only when it runs.
const ROVING: u32 = 4;

/// The largest position that stays out of range when an offset is added to it.
const FAR: u32 = u32::MAX - 0xffff;

/// What the code for a slot depends on.
#[derive(Clone, Copy, Default)]
struct Key {
    layout: Layout,
    /// What the address is a multiple of, if the binding starts before it: 4 or 16.
    lead_alignment: Option<u32>,
    /// No access at a fixed offset is out of range.
    fits: bool,
    /// An aligned access of several words cannot straddle the end.
    has_clean_end: bool,
    /// The format and channels, as they lie in the descriptor's last word.
    format: u32,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Layout {
    /// Everything is out of range.
    #[default]
    Empty,
    /// Bytes, which an index does not move through.
    Bytes,
    /// Records of this size.
    Records(u32),
    /// Anything else.
    General,
}

impl Key {
    fn number(self) -> u64 {
        let layout = match self.layout {
            Layout::Empty => 0,
            Layout::Bytes => 1,
            Layout::General => 2,
            Layout::Records(stride) => 3 | stride << 2,
        };
        let lead = self.lead_alignment.map_or(0, |alignment| alignment.ilog2() / 2);
        let low = layout | lead << 16 | u32::from(self.fits) << 18 | u32::from(self.has_clean_end) << 19;
        u64::from(low) | u64::from(self.format) << 32
    }

    fn of(number: u64) -> Self {
        let low = number as u32;
        Self {
            layout: [Layout::Empty, Layout::Bytes, Layout::General, Layout::Records(field(low, 2, 14))]
                [low as usize & 3],
            lead_alignment: Some(1 << (2 * field(low, 16, 2))).filter(|&alignment| alignment > 1),
            fits: bit(low, 18),
            has_clean_end: bit(low, 19),
            format: (number >> 32) as u32,
        }
    }
}

/// The type that an access moves.
fn moved(module: &Module, access: &Inst) -> Type {
    if access.op == Op::Load { access.ty } else { module.ty(access.arg(1)) }
}

fn moved_bytes(module: &Module, access: &Inst) -> u32 {
    if access.op == Op::Atomic { access.ty.bytes() } else { access.access().bytes(moved(module, access)) }
}

pub fn usage(module: &Module, request: &Request) -> Use {
    let (form, access, [index, offset, scalar_offset, ..]) =
        (Form::of(request.form), &request.access, request.arguments);
    let fixed = module.bits(offset).zip(module.bits(scalar_offset)).filter(|_| index == Value::ZERO && !form.formatted);
    let reach = fixed.and_then(|(a, b)| u32::try_from(a + b + u64::from(moved_bytes(module, access))).ok());
    let flags = [
        (index != Value::ZERO, INDEXED),
        (form.formatted && form.format.is_none(), FORMATTED),
        (reach.is_none(), ROVING),
    ];
    Use {
        variant: form.scalar.into(),
        flags: flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1).sum(),
        reach: reach.unwrap_or(0),
        reads: access.op != Op::Store,
        writes: access.op != Op::Load,
        ..Use::reading(Kind::Buffer, 4)
    }
}

/// The address and size of what accesses can reach, and how they find their place in it.
#[inline]
fn describe(usage: &Use, words: &[u32]) -> (u64, u64, Layout) {
    let BufferDescriptor { address, stride, records, swizzle, adds_lane, bounds, .. } =
        BufferDescriptor::from_words(words);
    let (records, all_records) = (u64::from(records), u64::from(records) * u64::from(stride));
    let is_plain = swizzle.is_none() && !adds_lane;
    match bounds {
        _ if usage.variant == SCALAR => (address & !3, records.max(all_records), Layout::Bytes),
        _ if records == 0 => (address, 0, Layout::Empty),
        Bounds::Raw if is_plain && (stride == 0 || usage.flags & INDEXED == 0) => (address, records, Layout::Bytes),
        Bounds::Index | Bounds::IndexAndOffset if is_plain && stride != 0 => {
            // An offset may lead out of the last record, but the page table then finds it.
            (address, all_records, Layout::Records(stride))
        }
        _ => (address, u32::MAX.into(), Layout::General),
    }
}

#[inline]
pub fn extent(usage: &Use, words: &[u32]) -> (u64, u64) {
    let (address, bytes, _) = describe(usage, words);
    (address, bytes)
}

#[inline]
pub fn key(usage: &Use, binding: &Binding) -> Result<u64, Flaw> {
    let words = &binding.descriptor;
    if usage.variant != SCALAR && buffer::TYPE.get(words) != 0 {
        return Err(Flaw { word: 3, reason: "its type is not a buffer's" });
    }
    let format = if usage.flags & FORMATTED != 0 { words[3] & (buffer::FORMAT.mask() | 0xfff) } else { 0 };
    let (address, _, layout) = describe(usage, words);
    let lead = address.wrapping_sub(binding.address);
    let bytes = binding.bytes.saturating_sub(lead);
    let fits = bytes >= usage.reach.into();
    let may_straddle = !fits || usage.flags & ROVING != 0;
    let layout = match layout {
        _ if bytes == 0 => Layout::Empty,
        // Devices check whole words.
        _ if !lead.is_multiple_of(4) || (may_straddle && !bytes.is_multiple_of(4)) => Layout::General,
        layout => layout,
    };
    let has_clean_end = match layout {
        Layout::Empty | Layout::General => return Ok(Key { layout, format, ..Key::default() }.number()),
        Layout::Records(stride) => bytes % u64::from(stride) == 0,
        Layout::Bytes => !may_straddle || bytes % 16 == 0,
    };
    let lead_alignment = (lead != 0).then_some(if lead.is_multiple_of(16) { 16 } else { 4 });
    Ok(Key { layout, lead_alignment, fits, has_clean_end, format }.number())
}

pub fn expand(x: &mut Expander, request: &Request, bound: Option<Bound>) -> Value {
    let (form, access) = (Form::of(request.form), request.access);
    let key = bound.map(|bound| Key::of(bound.key));
    let site = Site { request, form, bound: bound.zip(key) };
    match access.op {
        _ if form.formatted => formatted::expand(x, &site, key.map(|key| key.format)),
        _ => site.transfer(x, access, moved_bytes(x, &access)),
    }
}

/// An access with what is known of its descriptor.
struct Site<'a> {
    request: &'a Request,
    form: Form,
    bound: Option<(Bound, Key)>,
}

impl Site<'_> {
    /// Makes an access of so many bytes, in place of the request's own.
    fn transfer(&self, x: &mut Expander, access: Inst, bytes: u32) -> Value {
        let Some((bound, key)) = self.bound else { return general::transfer(x, self, access, bytes) };
        let Some(memory) = bound.memory else { return x.zero(access.ty) };
        let Some(mut position) = self.position(x, key, bytes) else { return general::transfer(x, self, access, bytes) };
        if let Some(alignment) = key.lead_alignment {
            let lead = x.b.and_with(self.request.descriptors[0], (x.alignment - alignment).into());
            position = at_most(x, position, FAR);
            position = x.iadd(position, lead);
        } else if let (true, Memory::Buffer(buffer)) = (key.fits, &mut x.header_mut().memories[memory.0 as usize]) {
            buffer.least_bytes = bound.usage.reach;
        }
        if bytes >= 4 && !self.form.formatted {
            position = x.and_with(position, !3);
        }
        // A load from a binding cannot fail, so it need not wait for its guard.
        let guard = if access.op == Op::Load { Value::TRUE } else { self.request.guard };
        if key.has_clean_end || moved(x, &access).components() == 1 {
            return whole(x, access, memory, position, guard);
        }
        let (mut words, count) = ([Value::NONE; 4], moved(x, &access).components());
        for (word, number) in words.iter_mut().zip(0..count) {
            let (position, mut part) = (x.iadd_with(position, (4 * number).into()), access);
            match access.op {
                Op::Load => part.ty = Type::I32,
                _ => part.args[1] = x.component(access.arg(1), number).raw(),
            }
            *word = whole(x, part, memory, position, guard);
        }
        if access.op == Op::Load { x.vector(&words[..count as usize]) } else { Value::NONE }
    }

    /// The access's place in its run of bytes, if it is out of range just where it leaves them.
    fn position(&self, b: &mut Builder, key: Key, bytes: u32) -> Option<Value> {
        let [index, offset, scalar_offset, ..] = self.request.arguments;
        let offset = b.iadd(offset, scalar_offset);
        match key.layout {
            // An element is in range as a whole or not at all.
            Layout::Bytes if !self.form.formatted || bytes <= 4 => Some(offset),
            Layout::Records(stride) if b.bits(offset)? + u64::from(bytes) <= stride.into() => {
                let index = at_most(b, index, FAR / stride);
                let start = b.imul_with(index, stride.into());
                Some(b.iadd(start, offset))
            }
            _ => None,
        }
    }
}

/// A value that is no more than `limit`, and as aligned as it was if the limit is.
fn at_most(b: &mut Builder, value: Value, limit: u32) -> Value {
    if b.possible_bits(value) <= limit { value } else { b.binary_with(Op::UMin, value, limit.into()) }
}

/// Makes an access whose aligned parts each lie wholly inside or outside their memory.
fn whole(b: &mut Builder, mut access: Inst, memory: MemoryId, position: Value, guard: Value) -> Value {
    let place = Inst::new(Op::Place, Type::POINTER, [position.raw(), guard.raw(), memory.0]);
    access.args[0] = b.emit(place.with_mode(Inst::UNBROKEN)).raw();
    b.emit(access)
}

/// The mode of a load or store of so many bytes that is otherwise like `access`.
fn sized(access: Access, bytes: u32) -> Access {
    let size = [Access::PLAIN, Access::BYTE, Access::SHORT].get(bytes as usize).copied().unwrap_or_default();
    access.without(Access::BYTE | Access::SHORT) | size
}
