//! Follows a lane that has skipped a region, to see whether it can notice the values that it has wrong.
//!
//! Often it cannot, although they are live: a compiler steps a loop's scalar counter inside a region, because the
//! lanes that skip that region are about to leave the loop.

use shaderlift_ir::{Class, Inst, Liveness, Module, Op, Type, Value};

use crate::route::{Knowledge, Known, Route, Traveller};

/// How many operations deep a `bool` from before the region is worked out from the region's condition.
const MAX_DEPTH: u32 = 3;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Right,
    Is(bool),
    Wrong,
}

impl Knowledge for State {
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Wrong, _) | (_, Self::Wrong) => Self::Wrong,
            _ => Self::Right,
        }
    }
}

/// A lane that skips at one `if` of the rebuilt module.
pub struct SkippingLane<'a> {
    pub module: &'a Module,
    /// The values that it gets wrong by doing so, in order.
    pub taints: &'a [Value],
    /// No wrong value is visible from here on.
    pub horizon: Value,
}

impl SkippingLane<'_> {
    /// Whether nothing depends on the wrong values, for a lane in which the condition of `branch` has this `truth`.
    pub fn is_harmless(&mut self, route: &mut Route<State>, live: &Liveness, branch: Value, truth: bool) -> bool {
        route.begin();
        let mut fact = Some((self.module.inst(branch).arg(0), truth));
        while let Some((value, truth)) = fact {
            route.known.set(value, State::Is(truth));
            let inst = self.module.inst(value);
            fact = match inst.op {
                Op::Not => Some((inst.arg(0), !truth)),
                Op::QuadAny if !truth => Some((inst.arg(0), false)),
                _ => None,
            };
        }
        route.walk(self.module, live, branch, self).is_some()
    }

    fn state(&self, known: &Known<State>, value: Value, depth: u32) -> State {
        let inst = self.module.inst(value);
        match known.get(value) {
            Some(state) => state,
            None if value == Value::TRUE || value == Value::FALSE => State::Is(value == Value::TRUE),
            None if inst.ty == Type::BOOL && depth > 0 => self.logic(known, &inst, depth - 1).unwrap_or_default(),
            None => State::Right,
        }
    }

    /// The state of an operation that may ignore a wrong operand.
    fn logic(&self, known: &Known<State>, inst: &Inst, depth: u32) -> Option<State> {
        let of = |slot| self.state(known, inst.arg(slot), depth);
        Some(match inst.op {
            Op::And | Op::Or => {
                let (a, b, decisive) = (of(0), of(1), State::Is(inst.op == Op::Or));
                if a == decisive || b == decisive { decisive } else { a.meet(b) }
            }
            Op::Not | Op::Xor => match (of(0), if inst.op == Op::Not { State::Is(true) } else { of(1) }) {
                (State::Is(a), State::Is(b)) => State::Is(a != b),
                (a, b) => a.meet(b),
            },
            Op::Select => match of(0) {
                State::Is(truth) => of(if truth { 1 } else { 2 }),
                State::Right => of(1).meet(of(2)),
                State::Wrong => State::Wrong,
            },
            Op::Opaque => of(0),
            Op::Place | Op::Through if of(1) == State::Is(false) => State::Is(false),
            _ => return None,
        })
    }
}

impl Traveller<State> for SkippingLane<'_> {
    fn operation(&mut self, known: &Known<State>, value: Value, inst: &Inst) -> Option<State> {
        // If the lane skips again in a later round, that is the case that this walk began with.
        if inst.op == Op::Opaque && known.get(value).is_none() && self.taints.binary_search(&value).is_ok() {
            return Some(State::Wrong);
        }
        if let Some(state) = self.logic(known, inst, MAX_DEPTH) {
            return Some(state);
        }
        let listed = if matches!(inst.op, Op::Vector | Op::Call) { self.module.list(inst) } else { &[] };
        let is_wrong =
            inst.values().chain(listed.iter().copied()).any(|operand| known.get(operand) == Some(State::Wrong));
        match inst.op.class() {
            _ if !is_wrong => Some(State::Right),
            Class::Pure | Class::Commutative | Class::Approximate => Some(State::Wrong),
            _ if inst.op == Op::Call => (inst.mode == Inst::PURE).then_some(State::Wrong),
            _ => (matches!(inst.op, Op::Store | Op::Atomic) && known.get(inst.arg(0)) == Some(State::Is(false)))
                .then_some(State::Right),
        }
    }

    fn branch(&mut self, known: &Known<State>, _: Value, inst: &Inst) -> Option<Option<bool>> {
        match self.state(known, inst.arg(0), MAX_DEPTH) {
            State::Is(truth) => Some(Some(truth)),
            State::Right => Some(None),
            State::Wrong => None,
        }
    }

    fn may_leave(&mut self, _: &Inst) -> bool {
        true
    }

    fn passed(&mut self, known: &Known<State>, merge: Value, argument: Value) -> State {
        let (state, inst) = (self.state(known, argument, MAX_DEPTH), self.module.inst(merge));
        if state == State::Wrong {
            let scope_end = if inst.op == Op::Param { self.module.construct(&inst).end } else { known.arm_end(&inst) };
            self.horizon = self.horizon.max(scope_end);
        }
        state
    }

    fn horizon(&self) -> Value {
        self.horizon
    }
}
