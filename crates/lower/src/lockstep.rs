//! Finds where the lanes of a wave may talk through memory with no barrier.
//!
//! A guest wave runs in lockstep, so its compilers drop barriers that span one wave, and nothing in the code tells such
//! a place from any other. Hence any two accesses to shared memory, one of them a write, need a barrier between them.

use shaderlift_ir::{Extent, Inst, Liveness, Memory, Module, Op, Value};

/// What may have happened since the last barrier.
type History = u8;
const SHARED_READ: History = 1;
const SHARED_WRITE: History = 2;
const GUEST_STORE: History = 4;

#[derive(Clone, Copy, Default)]
struct Histories {
    /// At the start of an `if`, or at a loop's `continue`s.
    top: History,
    end: History,
}

#[derive(Default)]
pub struct Lockstep {
    /// The instructions that need a wave barrier before them, in order.
    pub points: Vec<Value>,
    earlier_points: Vec<Value>,
    constructs: Vec<Histories>,
}

impl Lockstep {
    pub fn compute(&mut self, module: &Module, live: &Liveness) {
        self.points.clear();
        let has_shared = module.header.memories.iter().any(|memory| matches!(memory, Memory::Shared { .. }));
        let is_one_lane = module.header.group_size == [Extent::Fixed(1); 3];
        if is_one_lane || !(has_shared || module.uses_any(&[Op::Fence])) {
            return;
        }
        self.constructs.clear();
        self.constructs.resize(module.construct_count(), Histories::default());
        self.sweep(module, live);
        if module.uses_any(&[Op::Loop]) {
            // Now the top of each loop knows what the previous round did.
            self.sweep(module, live);
        }
    }

    fn sweep(&mut self, module: &Module, live: &Liveness) {
        std::mem::swap(&mut self.points, &mut self.earlier_points);
        self.points.clear();
        let mut earlier_points = self.earlier_points.iter().copied().peekable();
        // Where a compiler kept its barriers, a fence alone was never meant to hold lanes together.
        let fences_hold_lanes = !module.uses_any(&[Op::Barrier]);
        let (mut history, mut last_origin) = (0, None);

        for (position, inst) in module.insts().iter().enumerate() {
            let value = Value::at(position);
            let (conflicts, adds) = match inst.op {
                Op::Load | Op::Store | Op::Atomic if live.is_live(value) => effect_of_access(module, inst),
                Op::Fence if fences_hold_lanes => (GUEST_STORE, 0),
                Op::Barrier | Op::WaveBarrier | Op::Function => {
                    history = 0;
                    continue;
                }
                Op::If | Op::Else | Op::Loop | Op::Break | Op::Continue | Op::End => {
                    let construct = &mut self.constructs[inst.immediate() as usize];
                    match inst.op {
                        Op::If => construct.top = history,
                        Op::Else => history = construct.top,
                        Op::Loop => history |= construct.top,
                        Op::Break => construct.end |= history,
                        Op::Continue => construct.top |= history,
                        _ => history = std::mem::take(&mut construct.end),
                    }
                    last_origin = None;
                    continue;
                }
                _ => continue,
            };
            // The parts of one guest instruction have no order among themselves. Offset zero means no guest.
            let origin = Some(module.origin(value)).filter(|&origin| origin != 0);
            let same_instruction =
                origin.is_some() && adds != 0 && std::mem::replace(&mut last_origin, origin) == origin;
            if earlier_points.next_if_eq(&value).is_some() || (history & conflicts != 0 && !same_instruction) {
                self.points.push(value);
                history = 0;
            }
            history |= adds;
        }
    }
}

/// The history that an access must be ordered after, and the history that it makes.
fn effect_of_access(module: &Module, access: &Inst) -> (History, History) {
    match (module.memory_of(access), access.op) {
        (Memory::Shared { .. }, Op::Load) => (SHARED_WRITE, SHARED_READ),
        (Memory::Shared { .. }, _) => (SHARED_READ | SHARED_WRITE, SHARED_WRITE),
        (Memory::Guest, Op::Store) => (0, GUEST_STORE),
        _ => (0, 0),
    }
}
