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
    let entry = module.functions()[0].start;
    let mut ghost = Ghost { module, real_lanes, end: module.construct(&module.inst(entry)).end };
    route.prepare(module);
    route.begin();
    route.walk(module, live, Value::at(entry.index() + 1), &mut ghost).is_none()
}

/// A walk fails where a ghost could be noticed.
struct Ghost<'a> {
    module: &'a Module,
    real_lanes: u32,
    end: Value,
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
            Op::Call => (inst.mode == Inst::PURE).then_some(None)?,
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
