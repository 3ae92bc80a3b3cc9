//! Finds out whether the lanes that fill up a graphics wave have to be computed.
//!
//! A host runs one vertex, or one quad, in place of a wave. The other lanes are *ghosts*: they start switched off, and
//! matter only if the guest switches them on and then looks at them or lets them write.

use shaderlift_ir::{Input, Inst, Liveness, Module, Op, Type, Value};

use crate::route::{Knowledge, Known, Route, Traveller};

/// What a `bool` is in every ghost, or what all ghosts' bits of a mask are.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Truth(Option<bool>);

impl Knowledge for Truth {
    fn meet(self, other: Self) -> Self {
        if self == other { self } else { Self(None) }
    }
}

/// Whether anything could show that there are ghosts beside so many real lanes.
pub fn matter(route: &mut Route<Truth>, module: &Module, live: &Liveness, real_lanes: u32) -> bool {
    let mut ghost = Ghost { module, real_lanes, end: Value::NONE, guarded_functions: 0 };
    route.prepare(module);
    // A function comes after its callers, and the entry point is the first.
    for (id, function) in (0..module.functions().len() as u32).zip(module.functions()).rev() {
        if !function.start.is_constant() && !function.pure && live.is_live(function.start) {
            ghost.end = module.construct(&module.inst(function.start)).end;
            route.begin();
            let first = function.start.index() + 1;
            let arguments = (first..).zip(&module.insts()[first..]).take_while(|(_, inst)| inst.op == Op::Argument);
            for (position, _) in arguments.filter(|(_, inst)| inst.ty == Type::BOOL) {
                route.known.set(Value::at(position), Truth(Some(false)));
            }
            let is_unnoticed = route.walk(module, live, Value::at(first), &mut ghost).is_some();
            ghost.guarded_functions |= u128::from(is_unnoticed).unbounded_shl(id);
        }
    }
    ghost.guarded_functions & 1 == 0
}

/// A walk fails where a ghost could be noticed.
struct Ghost<'a> {
    module: &'a Module,
    real_lanes: u32,
    end: Value,
    /// A bit for each function that is known to do nothing when all its `bool` arguments are false.
    guarded_functions: u128,
}

impl Ghost<'_> {
    fn truth(&self, known: &Known<Truth>, value: Value) -> Option<bool> {
        let Some(bits) = self.module.bits(value) else { return known.get(value)?.0 };
        let ty = self.module.ty(value);
        let shift = if ty == Type::BOOL { 0 } else { self.real_lanes };
        [false, true].into_iter().find(|&truth| bits >> shift == (ty.scalar().ones() >> shift) * u64::from(truth))
    }
}

impl Traveller<Truth> for Ghost<'_> {
    fn operation(&mut self, known: &Known<Truth>, _: Value, inst: &Inst) -> Option<Truth> {
        let of = |slot| self.truth(known, inst.arg(slot));
        let unnoticed = |slot| (of(slot) == Some(false)).then_some(Truth(Some(false)));
        let is_real = |count| self.module.bits(count).is_some_and(|count| count <= self.real_lanes.into());
        Some(Truth(match inst.op {
            Op::Launched => Some(false),
            Op::ULt if self.module.inst(inst.arg(0)).is_input(Input::Lane) && is_real(inst.arg(1)) => Some(false),
            Op::And | Op::Or => {
                let decisive = Some(inst.op == Op::Or);
                if of(0) == decisive || of(1) == decisive { decisive } else { of(0).and(of(1)) }
            }
            Op::Xor => of(0).zip(of(1)).map(|(a, b)| a != b),
            Op::Not => of(0).map(|truth| !truth),
            Op::Select if inst.ty == Type::BOOL && of(0).is_some() => of(if of(0) == Some(true) { 1 } else { 2 }),
            Op::Select => Truth(of(1)).meet(Truth(of(2))).0,
            Op::Opaque | Op::LaneBit | Op::QuadAny => of(0),
            Op::Place | Op::Through => of(1),
            Op::Ballot => return unnoticed(0),
            Op::Any | Op::Store | Op::Atomic => unnoticed(0).map(|_| None)?,
            Op::FirstLane => unnoticed(1).map(|_| None)?,
            Op::ReadLane | Op::Shuffle => return None,
            Op::Call if inst.mode != Inst::PURE => {
                let mut guards = self.module.list(inst).iter().filter(|&&value| self.module.ty(value) == Type::BOOL);
                let is_guarded = self.guarded_functions.unbounded_shr(inst.immediate()) & 1 != 0;
                (is_guarded && guards.all(|&guard| self.truth(known, guard) == Some(false))).then_some(None)?
            }
            _ => None,
        }))
    }

    fn branch(&mut self, known: &Known<Truth>, _: Value, inst: &Inst) -> Option<Option<bool>> {
        Some(self.truth(known, inst.arg(0)))
    }

    fn may_leave(&mut self, _: &Inst) -> bool {
        true
    }

    fn passed(&mut self, known: &Known<Truth>, _: Value, argument: Value) -> Truth {
        Truth(self.truth(known, argument))
    }

    fn horizon(&self) -> Value {
        self.end
    }
}
