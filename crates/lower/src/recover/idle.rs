//! Follows a lane whose bit is clear through the code that it could skip.
//!
//! The lane's values are tracked as symbols: a constant, something that existed when it could have left, or unknown.
//! It may skip if it has no effect on the way and arrives where the skip leads. Results that it then has wrong are
//! *tainted*. Inner regions are stepped over, so each instruction is visited for its innermost region only.

use shaderlift_ir::{Inst, Liveness, Memory, Op, Type, Value};

use super::masks::{BIT, Masks, NUMBER};
use super::{Candidate, Choice};
use crate::route::{Knowledge, Known, Route, Traveller};

/// What is known of one view of a value.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Symbol {
    #[default]
    Unknown,
    /// A constant, or this value as it was when the lane could have left.
    Number(Value),
    /// The lane's bit of such a value.
    Bit(Value),
}

const FALSE: Symbol = Symbol::Number(Value::FALSE);
const TRUE: Symbol = Symbol::Number(Value::TRUE);

impl Symbol {
    fn meet(self, other: Self) -> Self {
        if self == other { self } else { Self::Unknown }
    }

    fn not(self) -> Self {
        match self {
            FALSE => TRUE,
            TRUE => FALSE,
            _ => Self::Unknown,
        }
    }

    fn logic(op: Op, a: Self, b: Self) -> Self {
        match (op, a, b) {
            (Op::And, FALSE, _) | (Op::And, _, FALSE) => FALSE,
            (Op::Or, TRUE, _) | (Op::Or, _, TRUE) => TRUE,
            (Op::And, TRUE, other) | (Op::And, other, TRUE) | (_, FALSE, other) | (_, other, FALSE) => other,
            (Op::Xor, TRUE, other) | (Op::Xor, other, TRUE) => other.not(),
            (Op::Xor, ..) => Self::Unknown,
            _ => a.meet(b),
        }
    }

    fn select(self, yes: Self, no: Self) -> Self {
        match self {
            TRUE => yes,
            FALSE => no,
            _ => yes.meet(no),
        }
    }
}

/// The number, then the bit.
type Views = [Symbol; 2];
const UNKNOWN: Views = [Symbol::Unknown; 2];

impl Knowledge for Views {
    fn meet(self, other: Self) -> Self {
        [0, 1].map(|view| self[view].meet(other[view]))
    }
}

#[derive(Default)]
pub struct IdleLanes {
    route: Route<Views>,
    /// What skipping would give each result.
    expected: Vec<Views>,
}

impl IdleLanes {
    /// Decides which candidates are regions in this round, and which results they taint.
    pub fn choose_regions(&mut self, masks: Masks, live: &Liveness, candidates: &[Candidate], choices: &mut [Choice]) {
        let module = masks.module;
        self.route.prepare(module);
        for choice in choices.iter_mut() {
            *choice = Choice { region: false, tainted: 0, ..*choice };
        }
        for candidate in candidates {
            if choices[candidate.branch.index()].refused {
                continue;
            }
            let first = self.depart(masks, live, candidate);
            if self.route.walk(module, live, first, &mut IdleLane { masks, live, choices, candidate }).is_none()
                || !(candidate.is_whole_function() || self.route.has_arrived(&module.inst(candidate.skip)))
            {
                continue;
            }
            let taints = || {
                module
                    .merges_after(candidate.span.1)
                    .zip(&self.expected)
                    .filter(|&(result, _)| live.is_live(result))
                    .map(|(result, &expected)| {
                        let [number, bit] = self
                            .route
                            .arriving(result)
                            .meet(expected)
                            .map(|symbol| u8::from(symbol == Symbol::Unknown));
                        (result, (number * NUMBER) | (bit * BIT))
                    })
            };
            // A uniform branch looks like a region whose results are all wrong. A guess will serve it better.
            if taints().any(|(_, views)| views != 0) && masks.has_uniform_factor(module.inst(candidate.test).arg(0), 3)
            {
                continue;
            }
            choices[candidate.branch.index()].region = true;
            taints().for_each(|(result, views)| choices[result.index()].tainted |= views);
        }
    }

    /// Clears the lane's bit, notes what skipping would give it, and finds the first instruction of the other way.
    fn depart(&mut self, masks: Masks, live: &Liveness, candidate: &Candidate) -> Value {
        let (&Candidate { branch, test, skip, .. }, module) = (candidate, masks.module);
        self.route.begin();
        self.expected.clear();
        if candidate.is_whole_function() {
            return Value::at(branch.index() + 1);
        }
        let (mask, known) = (module.inst(test).arg(0), &mut self.route.known);
        if let Symbol::Number(bit) = (Seen { masks, known }).bit(mask) {
            known.set(bit, [FALSE, Symbol::Unknown]);
        }
        known.set(mask, [Symbol::Number(mask), FALSE]);
        let passed = |(result, argument)| Seen { masks, known }.passed(live.views(result), argument);
        self.expected.extend(module.transfers(&module.inst(skip)).map(passed));
        let middle = module.construct(&module.inst(branch)).middle;
        Value::at(if skip < middle { middle } else { branch }.index() + 1)
    }
}

/// Values as the lane sees them.
struct Seen<'a> {
    masks: Masks<'a>,
    known: &'a Known<Views>,
}

impl Seen<'_> {
    #[inline]
    fn number(&self, value: Value) -> Symbol {
        if let Some(views) = self.known.get(value) {
            return views[0];
        }
        match self.masks.module.inst(value) {
            inst if inst.op == Op::LaneBit => {
                self.known.get(inst.arg(0)).map_or(Symbol::Bit(inst.arg(0)), |views| views[1])
            }
            _ => Symbol::Number(value),
        }
    }

    #[inline]
    fn bit(&self, mask: Value) -> Symbol {
        if let Some(views) = self.known.get(mask) {
            return views[1];
        }
        let inst = self.masks.module.inst(mask);
        match self.masks.module.bits(mask) {
            Some(0) => FALSE,
            Some(bits) if bits == inst.ty.scalar().ones() => TRUE,
            None if inst.op == Op::Ballot => self.number(inst.arg(0)),
            _ => Symbol::Bit(mask),
        }
    }

    /// The `views` of a value that an edge passes.
    fn passed(&self, views: u8, argument: Value) -> Views {
        let number = if views & NUMBER != 0 { self.number(argument) } else { FALSE };
        [number, if views & BIT != 0 { self.bit(argument) } else { FALSE }]
    }
}

/// The idle lane of one candidate. A walk fails if the lane cannot skip.
struct IdleLane<'a> {
    masks: Masks<'a>,
    live: &'a Liveness,
    choices: &'a [Choice],
    candidate: &'a Candidate,
}

impl Traveller<Views> for IdleLane<'_> {
    #[inline]
    fn operation(&mut self, known: &Known<Views>, value: Value, inst: &Inst) -> Option<Views> {
        let seen = Seen { masks: self.masks, known };
        let [a, b, c] = [0, 1, 2].map(|slot| inst.arg(slot));
        let is_bool = inst.ty == Type::BOOL;
        let wants_bit = self.live.views(value) & BIT != 0;
        let number = |symbol| [symbol, Symbol::Unknown];
        Some(match inst.op {
            Op::And | Op::Or | Op::Xor if is_bool => number(Symbol::logic(inst.op, seen.number(a), seen.number(b))),
            Op::And | Op::Or | Op::Xor if wants_bit => {
                [Symbol::Unknown, Symbol::logic(inst.op, seen.bit(a), seen.bit(b))]
            }
            Op::Not if is_bool => number(seen.number(a).not()),
            Op::Not if wants_bit => [Symbol::Unknown, seen.bit(a).not()],
            Op::Select => {
                let condition = seen.number(a);
                let bit = if wants_bit { condition.select(seen.bit(b), seen.bit(c)) } else { Symbol::Unknown };
                [condition.select(seen.number(b), seen.number(c)), bit]
            }
            Op::Ballot => [Symbol::Unknown, seen.number(a)],
            Op::LaneBit => number(seen.bit(a)),
            Op::Launched if self.candidate.is_whole_function() => number(FALSE),
            // A pointer stands for its guard. Nobody reads the private memory of a lane that was never launched.
            Op::Place => match self.masks.module.header.memory(inst.memory()) {
                Memory::Private { .. } if self.candidate.is_whole_function() => number(FALSE),
                _ => number(seen.number(b)),
            },
            // A quad is launched as a whole. One that has a helper is left to `by_quads`.
            Op::QuadAny if self.candidate.is_whole_function() && seen.number(a) == FALSE => number(FALSE),
            Op::Through => number(seen.number(b)),
            Op::Store | Op::Atomic | Op::Discard => (seen.number(a) == FALSE).then_some(UNKNOWN)?,
            Op::MeshSize => return None,
            Op::Call => (inst.mode == Inst::PURE).then_some(UNKNOWN)?,
            // A trap that all lanes agree on is reported as long as one of them gets there.
            Op::Trap => (self.masks.uniformity.is_uniform(a) || seen.number(a) == FALSE).then_some(UNKNOWN)?,
            // The lanes that stay must get the same answer without this one.
            Op::FirstLane => (seen.bit(b) == FALSE).then_some(UNKNOWN)?,
            _ if self.masks.is_test(inst) => (seen.bit(a) == FALSE).then_some(UNKNOWN)?,
            _ => UNKNOWN,
        })
    }

    fn branch(&mut self, known: &Known<Views>, value: Value, inst: &Inst) -> Option<Option<bool>> {
        let seen = Seen { masks: self.masks, known };
        let condition = if self.choices[value.index()].region {
            let (test, first_arm_runs) = self.masks.test_of_branch(inst)?;
            let bit = seen.bit(self.masks.module.inst(test).arg(0));
            if first_arm_runs { bit } else { bit.not() }
        } else {
            seen.number(inst.arg(0))
        };
        Some([FALSE, TRUE].contains(&condition).then_some(condition == TRUE))
    }

    fn may_leave(&mut self, exit: &Inst) -> bool {
        self.candidate.is_whole_function()
            || (exit.op != Op::Return && self.masks.module.construct(exit).start >= self.candidate.span.0)
    }

    #[inline]
    fn passed(&mut self, known: &Known<Views>, merge: Value, argument: Value) -> Views {
        // An inner region is stepped over, but in the guest the lane comes out of it with these wrong.
        let [number, bit] = Seen { masks: self.masks, known }.passed(self.live.views(merge), argument);
        let unless_tainted =
            |view, symbol| if self.choices[merge.index()].tainted & view == 0 { symbol } else { Symbol::Unknown };
        [unless_tainted(NUMBER, number), unless_tainted(BIT, bit)]
    }

    fn horizon(&self) -> Value {
        self.candidate.span.1
    }
}
