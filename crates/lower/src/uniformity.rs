//! Finds the values that are equal in all lanes of a wave that compute them together.
//!
//! Values leave a construct only as its results, so a value that differs because lanes left a loop at different times
//! is a result of a divergent loop, and needs no rule of its own.

use shaderlift_ir::{Class, Input, Inst, Liveness, Memory, Module, Op, Value};

const DIVERGENT: u8 = 1;
/// The value is made from ballots by bitwise operations and merges.
const MASK: u8 = 2;

/// The flags of each live instruction. Those of a construct are kept on its opening instruction.
#[derive(Default)]
pub struct Uniformity {
    flags: Vec<u8>,
    /// The opening instructions of the constructs around the sweep.
    open: Vec<Value>,
}

impl Uniformity {
    /// Analyses the live instructions, or all of them if liveness is not known.
    pub fn compute(&mut self, module: &Module, live: Option<&Liveness>) {
        self.flags.clear();
        // The last entry stands for all constants.
        self.flags.resize(module.insts().len() + 1, 0);
        self.open.clear();
        let mut position = 0;
        while let Some(inst) = module.insts().get(position) {
            let value = Value::at(position);
            position += 1;
            if inst.op.class() == Class::Control {
                position = self.control(module, value, inst).unwrap_or(position);
            } else if live.is_none_or(|live| live.is_live(value)) {
                self.flags[value.index()] = self.flags_of_operation(module, inst);
            }
        }
    }

    /// Whether lanes agree on a value; or for the start of a construct, whether they take one path through it.
    #[inline]
    pub fn is_uniform(&self, value: Value) -> bool {
        self.flags_of(value) & DIVERGENT == 0
    }

    /// Whether a value is a uniform number that is best read as one bit for each lane.
    #[inline]
    pub fn is_mask(&self, value: Value) -> bool {
        self.flags_of(value) == MASK
    }

    /// A wave operation or barrier, or else a `return`, that the lanes of a wave might not reach together.
    pub fn divergent_meeting(&self, module: &Module, live: &Liveness) -> Option<Value> {
        let mut divergent_until = Value::at(0);
        let entry = module.construct(&module.inst(module.functions()[0].start));
        (entry.start.index()..entry.end.index()).map(Value::at).filter(|&value| live.is_live(value)).find(|&value| {
            let inst = module.inst(value);
            if matches!(inst.op, Op::Function | Op::Block | Op::If | Op::Loop) && !self.is_uniform(value) {
                divergent_until = divergent_until.max(module.construct(&inst).end);
            }
            let meets = inst.op.spans_wave() || matches!(inst.op, Op::Barrier | Op::WaveBarrier | Op::Return);
            meets && value < divergent_until
        })
    }

    #[inline]
    fn flags_of(&self, value: Value) -> u8 {
        self.flags[(value.raw() as usize).min(self.flags.len() - 1)]
    }

    #[inline]
    fn flags_of_operation(&self, module: &Module, inst: &Inst) -> u8 {
        let operands = inst.operands().into_iter().fold(0, |flags, operand| flags | self.flags_of(operand));
        match inst.op {
            Op::And | Op::Or | Op::Xor | Op::Not | Op::Select => operands,
            Op::Ballot => MASK,
            Op::Opaque if inst.mode == Inst::UNIFORM => 0,
            Op::Any | Op::FirstLane | Op::ReadLane => 0,
            Op::Launched | Op::LaneBit | Op::Atomic | Op::Varying | Op::Weight | Op::Interpolate | Op::ImageAtomic => {
                DIVERGENT
            }
            Op::Input => match Input::ALL[inst.immediate() as usize] {
                Input::GroupX | Input::GroupY | Input::GroupZ | Input::Wave => 0,
                Input::GroupsX | Input::GroupsY | Input::GroupsZ => 0,
                _ => DIVERGENT,
            },
            Op::Place | Op::Element if matches!(module.header.memory(inst.memory()), Memory::Private { .. }) => {
                DIVERGENT
            }
            Op::Through if inst.mode != 0 => DIVERGENT,
            Op::Call if inst.mode != Inst::PURE => DIVERGENT,
            Op::Vector | Op::Call => {
                module.list(inst).iter().fold(0, |flags, &part| flags | self.flags_of(part)) & DIVERGENT
            }
            _ => operands & DIVERGENT,
        }
    }

    /// Handles a control instruction. Gives a position to go back to, if a loop needs another look.
    fn control(&mut self, module: &Module, value: Value, inst: &Inst) -> Option<usize> {
        match inst.op {
            Op::Function | Op::Block | Op::Loop => self.open.push(value),
            Op::If => {
                self.flags[value.index()] |= self.flags_of(inst.arg(0)) & DIVERGENT;
                self.open.push(value);
            }
            Op::Argument => self.flags[value.index()] = DIVERGENT,
            Op::Param | Op::Result => self.flags[value.index()] = self.flags_of_merge(module, inst),
            Op::Break | Op::Continue => self.leave(module.construct(inst).start),
            Op::Return => self.leave(self.open[0]),
            Op::End => {
                // Flags are only ever added, so a loop is swept again at most twice for each param.
                let start = module.construct(inst).start;
                let stale = |param| self.flags_of_merge(module, &module.inst(param)) != self.flags_of(param);
                if module.inst(start).op == Op::Loop
                    && (module.merges_after(start).any(stale) || self.take_news(value, start))
                {
                    return Some(start.index() + 1);
                }
                self.open.pop();
            }
            _ => {}
        }
        None
    }

    /// Whether a loop has become divergent since its `end` last looked, which affects the exits that cross it.
    fn take_news(&mut self, end: Value, start: Value) -> bool {
        let now = self.flags_of(start);
        std::mem::replace(&mut self.flags[end.index()], now) != now
    }

    fn flags_of_merge(&self, module: &Module, merge: &Inst) -> u8 {
        let construct = module.construct(merge);
        // Lanes that go round again by the only `continue` have all done the same number of rounds.
        let one_path = merge.op == Op::Param && module.continues(construct).nth(2).is_none();
        let path = if one_path { 0 } else { self.flags_of(construct.start) };
        module.incoming(merge).fold(path, |flags, argument| flags | self.flags_of(argument))
    }

    /// An exit from a divergent construct parts the lanes of its target too.
    fn leave(&mut self, target: Value) {
        let mut crossed = self.open.iter().rev().take_while(|&&start| start > target);
        if crossed.any(|&start| !self.is_uniform(start)) {
            self.flags[target.index()] = DIVERGENT;
        }
    }
}
