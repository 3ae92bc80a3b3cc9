//! Follows a pixel's weights through a module, for a host that cannot give them.
//!
//! A register that starts with a weight is used again for other things, so many merges have a weight on one side
//! only. Such a merge is taken to be a weight where it serves as one, and to be the other thing elsewhere.

use shaderlift_ir::{Class, Inst, Interpolation, Liveness, Module, Op, Value};

/// What a value is, in terms of one weight.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// The weight itself.
    Own,
    /// The same coordinate of another point.
    Point,
    /// A multiple of the difference between two points.
    Step,
}

/// What a value has to do with the weights.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Tie {
    form: Form,
    /// The operands of the `weight`.
    weight: [u32; 2],
    /// It has no other side.
    is_certain: bool,
}

/// None for a value that has nothing to do with them.
type Role = Option<Tie>;

/// How an `interpolate` gets its weights.
#[derive(Clone, Copy)]
pub enum Weights {
    /// They are those of this interpolation.
    Own(Interpolation),
    /// They are those, moved about the plane.
    Moved(Interpolation),
}

/// The role of a value that is one or the other.
fn either(a: Role, b: Role) -> Role {
    match (a, b) {
        (Some(a), Some(b)) if a.weight == b.weight && (a.form == Form::Step) == (b.form == Form::Step) => {
            let form = if a.form == b.form { a.form } else { Form::Point };
            Some(Tie { form, is_certain: a.is_certain && b.is_certain, ..a })
        }
        // A certain weight is more likely to be wanted than what was computed from an uncertain one.
        _ => [a, b].into_iter().flatten().min_by_key(|tie| !tie.is_certain).map(|tie| Tie { is_certain: false, ..tie }),
    }
}

/// The role of a product, or none if it is neither a step nor unrelated.
fn product(a: Role, b: Role) -> Option<Role> {
    match (a, b) {
        (None, role) | (role, None) if role.is_none_or(|tie| tie.form == Form::Step) => Some(role),
        _ => None,
    }
}

/// Likewise of a sum or a difference.
fn sum(a: Role, b: Role, subtracts: bool) -> Option<Role> {
    let (a, b) = match (a, b) {
        (None, None) => return Some(None),
        _ => a.zip(b).filter(|(a, b)| a.weight == b.weight)?,
    };
    let form = match [a, b].map(|tie| tie.form == Form::Step) {
        [true, true] => Form::Step,
        [false, true] => Form::Point,
        [true, false] if !subtracts => Form::Point,
        [false, false] if subtracts => Form::Step,
        _ => return None,
    };
    Some(Some(Tie { form, is_certain: a.is_certain && b.is_certain, ..a }))
}

#[derive(Default)]
pub struct Roles(Vec<Role>);

impl Roles {
    /// Gives the first instruction that could tell the weights from other coordinates of the primitive's plane.
    pub fn find(&mut self, module: &Module, live: &Liveness) -> Result<(), Value> {
        self.0.clear();
        self.0.resize(module.insts().len(), None);
        for (position, inst) in module.insts().iter().enumerate() {
            let value = Value::at(position);
            let operands = if matches!(inst.op, Op::Vector | Op::Call) { module.list(inst) } else { &inst.operands() };
            if live.is_live(value) {
                let may_be_others = operands.iter().all(|&operand| self.of(operand).is_none_or(|tie| !tie.is_certain));
                self.0[position] = self.role(module, inst).or(may_be_others.then_some(None)).ok_or(value)?;
            } else if inst.op == Op::Continue
                && !module.transfers(inst).all(|(param, next)| self.stays_own(param, next))
            {
                return Err(value);
            }
        }
        Ok(())
    }

    /// Whether a param that has been taken for an unmoved weight is not moved by the next round.
    fn stays_own(&self, param: Value, next: Value) -> bool {
        let is_own = |role: Role| role.is_some_and(|tie| tie.form == Form::Own);
        !is_own(self.of(param)) || is_own(either(self.of(param), self.of(next)))
    }

    fn of(&self, value: Value) -> Role {
        *self.0.get(value.raw() as usize)?
    }

    pub fn weights(&self, interpolate: &Inst) -> Option<Weights> {
        let (i, j) = (self.of(interpolate.arg(0))?, self.of(interpolate.arg(1))?);
        let interpolation = Interpolation::ALL[i.weight[1] as usize];
        match [i.form, j.form] {
            _ if [i.weight, j.weight] != [[1, i.weight[1]], [2, i.weight[1]]] => None,
            [Form::Own, Form::Own] => Some(Weights::Own(interpolation)),
            [Form::Step, _] | [_, Form::Step] => None,
            _ => (interpolation == interpolation.family()).then_some(Weights::Moved(interpolation)),
        }
    }

    /// The role of an instruction that is one of the ways to handle weights.
    fn role(&self, module: &Module, inst: &Inst) -> Option<Role> {
        let [a, b, c] = inst.operands().map(|operand| self.of(operand));
        match inst.op {
            Op::Weight => Some(Some(Tie { form: Form::Own, weight: [inst.args[0], inst.args[1]], is_certain: true })),
            Op::Interpolate => self.weights(inst).map(|_| None),
            Op::Bitcast | Op::Opaque => Some(a),
            op if op.class() == Class::Wave && b.is_none() => {
                Some(a.map(|tie| if tie.form == Form::Own { Tie { form: Form::Point, ..tie } } else { tie }))
            }
            Op::Select => Some(either(b, c)),
            Op::FNeg => product(a, None),
            Op::FAdd | Op::FSub => sum(a, b, inst.op == Op::FSub),
            Op::FMul => product(a, b),
            Op::Fma => sum(product(a, b)?, c, false),
            Op::Param | Op::Result => module.incoming(inst).map(|incoming| self.of(incoming)).reduce(either),
            _ => None,
        }
    }
}
