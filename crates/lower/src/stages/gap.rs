//! Fits a mesh shader's shared memory to the host by leaving out a part that the front end expects to go unused.
//!
//! Guests fill up to 32 KiB, and hosts often give a mesh shader 28. A write to the missing part is a trap.

use shaderlift_ir::{Builder, Extent, Inst, Lowering, Memory, MemoryId, Module, Op, Value};
use shaderlift_target::Profile;

/// The widest access, and so the alignment that moving an address must keep.
const ACCESS_BYTES: u32 = 16;

#[derive(Clone, Copy)]
pub struct Gap {
    memory: MemoryId,
    /// The size of that memory in words, with the gap.
    words: u32,
    /// The byte at which the gap ends.
    end: u32,
    bytes: u32,
}

impl Gap {
    /// The gap that the module needs, if it needs one and has room for it.
    pub fn find(module: &Module, profile: &Profile) -> Option<Self> {
        let mut shared = (0..).zip(&module.header.memories).filter_map(|(id, memory)| match *memory {
            Memory::Shared { words: Extent::Fixed(words) } => Some((MemoryId(id), words)),
            _ => None,
        });
        let total =
            shared.clone().map(|(_, words)| (4 * u64::from(words)).next_multiple_of(ACCESS_BYTES.into())).sum::<u64>();
        let excess = u32::try_from(total.checked_sub(profile.limits.mesh_shared_bytes.into())?).ok()?;
        let ((memory, words), [start, end]) = (shared.next()?, module.header.spare_shared);
        let bytes = excess.checked_next_multiple_of(ACCESS_BYTES)?;
        (bytes > 0 && bytes <= end.saturating_sub(start) && end / 4 <= words).then_some(Self {
            memory,
            words,
            end,
            bytes,
        })
    }

    pub fn close<'a>(self, source: &'a Module, b: &mut Builder) -> Closing<'a> {
        let header = b.header_mut();
        header.memories[self.memory.0 as usize] = Memory::Shared { words: Extent::Fixed(self.words - self.bytes / 4) };
        header.spare_shared = [0; 2];
        Closing { source, gap: self }
    }
}

pub struct Closing<'a> {
    source: &'a Module,
    gap: Gap,
}

impl Lowering for Closing<'_> {
    #[inline]
    fn concerns(&self, inst: &Inst) -> bool {
        matches!(inst.op, Op::Load | Op::Store | Op::Atomic)
    }

    fn lower(&mut self, b: &mut Builder, value: Value, mut inst: Inst) -> Value {
        let (Gap { memory, end, bytes, .. }, place) = (self.gap, b.inst(inst.arg(0)));
        if self.concerns(&inst) && place.op == Op::Place && place.memory() == memory {
            let (address, mut guard) = (place.arg(0), place.arg(1));
            if inst.op != Op::Load {
                let reach = bytes + ACCESS_BYTES - 1;
                let inside = b.iadd_with(address, reach.wrapping_sub(end).into());
                let is_inside = b.ult_with(inside, reach.into());
                let misses = b.and(guard, is_inside);
                b.trap(misses, self.source.origin(value));
                guard = b.and_not(guard, is_inside);
            }
            let (is_before, moved) =
                (b.ult_with(address, end.into()), b.iadd_with(address, bytes.wrapping_neg().into()));
            let address = b.select(is_before, address, moved);
            inst.args[0] = b.place(memory, address, guard).raw();
        }
        b.emit(inst)
    }
}
