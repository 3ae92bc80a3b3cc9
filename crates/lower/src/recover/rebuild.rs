//! Builds the module that one round's choices give, and lists what must be true of it.

use shaderlift_ir::{Builder, Class, Inst, Label, Liveness, Op, Pass, Type, Value, ValueMap};

use super::Choice;
use super::masks::{BIT, Masks, NUMBER};

/// Pairs of a source instruction and a new value, in the order of the new module.
type Pairs = Vec<(Value, Value)>;

#[derive(Default)]
pub struct Obligations {
    /// Params that must be invariant.
    pub steady_params: Pairs,
    /// Values that must be uniform if they are used.
    pub guesses: Pairs,
    /// Values that are wrong in a lane that skipped, each with the start of the construct that it is a result of.
    pub taints: Pairs,
    /// Values that need their whole wave if they are used.
    pub wave_operations: Pairs,
    /// The `if` of each region, unless its condition has become a constant.
    pub branches: Pairs,
}

#[derive(Default)]
pub struct Buffers {
    numbers: ValueMap,
    bits: ValueMap,
    skips: Vec<Value>,
}

pub struct Rebuild<'a> {
    masks: Masks<'a>,
    live: &'a Liveness,
    choices: &'a [Choice],
    /// The source instructions that need a wave barrier.
    lockstep: &'a [Value],
    numbers: &'a mut ValueMap,
    bits: &'a mut ValueMap,
    /// The `break`s still to come by which lanes skip the regions that are open.
    skips: &'a mut Vec<Value>,
    obligations: &'a mut Obligations,
}

impl<'a> Rebuild<'a> {
    pub fn new(
        masks: Masks<'a>,
        live: &'a Liveness,
        choices: &'a [Choice],
        lockstep: &'a [Value],
        Buffers { numbers, bits, skips }: &'a mut Buffers,
        obligations: &'a mut Obligations,
    ) -> Self {
        numbers.prepare(masks.module);
        bits.prepare(masks.module);
        let Obligations { steady_params, guesses, taints, wave_operations, branches } = obligations;
        [steady_params, guesses, taints, wave_operations, branches].into_iter().for_each(Vec::clear);
        Self { masks, live, choices, lockstep, numbers, bits, skips, obligations }
    }

    #[inline]
    fn bit(&self, b: &mut Builder, mask: Value) -> Value {
        if mask.is_constant() { b.lane_bit(mask) } else { self.bits.get(mask) }
    }

    #[inline]
    fn number(&mut self, b: &mut Builder, value: Value, inst: Inst) -> Value {
        let may_guess = !self.choices[value.index()].refused;
        let new = match inst.op {
            Op::Vector | Op::Call => return b.copy_listed(self.masks.module, &inst, |_, part| self.numbers.get(part)),
            Op::Argument => return b.argument(inst.ty),
            Op::LaneBit => return self.bit(b, inst.arg(0)),
            Op::Launched if self.whole_function().region => {
                return if self.whole_function().by_quads { b.is_real_pixel() } else { Value::TRUE };
            }
            Op::FirstLane if may_guess && self.bit_is_set(b, inst.arg(1)) => {
                let (own, bit) = (self.numbers.get(inst.arg(0)), self.bit(b, inst.arg(1)));
                let when_set = if b.operand_of(Op::Select, own) == Some(bit) { b.inst(own).arg(1) } else { own };
                return self.guess(b, value, when_set);
            }
            _ if self.masks.is_test(&inst) => {
                let bit = self.bit(b, inst.arg(0));
                let any = if may_guess {
                    let own = without_launched(b, bit);
                    self.guess(b, value, own)
                } else {
                    self.wave_operation(b, value, Inst::of(Op::Any, Type::BOOL, [bit]))
                };
                return if inst.op == Op::INe { any } else { b.not(any) };
            }
            _ => inst.map_values(|operand| self.numbers.get(operand)),
        };
        if new.op.spans_wave() { self.wave_operation(b, value, new) } else { b.emit(new) }
    }

    fn whole_function(&self) -> Choice {
        self.choices[self.masks.module.functions()[0].start.index()]
    }

    fn bit_is_set(&self, b: &mut Builder, mask: Value) -> bool {
        let bit = self.bit(b, mask);
        b.known_truth(without_launched(b, bit)) == Value::TRUE
    }

    fn guess(&mut self, b: &mut Builder, old: Value, own: Value) -> Value {
        let own = b.known(own);
        if own.is_constant() {
            return own;
        }
        let guess = b.emit(Inst::of(Op::Opaque, b.ty(own), [own]).with_mode(Inst::UNIFORM));
        self.obligations.guesses.push((old, guess));
        guess
    }

    fn wave_operation(&mut self, b: &mut Builder, old: Value, inst: Inst) -> Value {
        let new = b.emit(inst);
        self.obligations.wave_operations.push((old, new));
        new
    }

    #[inline]
    fn bit_of_operation(&self, b: &mut Builder, value: Value, inst: Inst) -> Value {
        let mut operands = Inst { ty: Type::BOOL, ..inst };
        match inst.op {
            Op::Ballot => return self.numbers.get(inst.arg(0)),
            Op::And | Op::Or | Op::Xor | Op::Not => operands = operands.map_values(|mask| self.bit(b, mask)),
            Op::Select => {
                let [yes, no] = [1, 2].map(|slot| self.bit(b, inst.arg(slot)));
                operands.args = [self.numbers.get(inst.arg(0)), yes, no].map(Value::raw);
            }
            _ => return b.lane_bit(self.numbers.get(value)),
        }
        b.emit(operands)
    }

    /// What stands for one view of a param or result.
    fn merged(&mut self, b: &mut Builder, merge: Value, view: u8, new: Value) -> Value {
        let (inst, choice) = (self.masks.module.inst(merge), self.choices[merge.index()]);
        if choice.tainted & view != 0 {
            let taint = b.unary(Op::Opaque, new);
            self.obligations.taints.push((self.masks.module.construct(&inst).start, taint));
            return taint;
        }
        let is_loop_mask = inst.op == Op::Param && inst.args[1] == 0 && inst.mode != Inst::INVARIANT;
        if is_loop_mask && view == BIT && !choice.refused && b.incoming(&b.inst(new)).eq([Value::TRUE]) {
            self.obligations.steady_params.push((merge, new));
            return Value::TRUE;
        }
        b.inherit_alignment(self.masks.module, merge, new);
        new
    }
}

/// Every wave has a lane that was launched, so that factor makes no difference to a test of a uniform value.
fn without_launched(b: &Builder, bit: Value) -> Value {
    let is_launched = |value| {
        let own = b.operand_of(Op::QuadAny, value).unwrap_or(value);
        b.inst(own).op == Op::Launched || b.means_real_pixel(own)
    };
    let inst = b.inst(bit);
    match inst.op {
        _ if is_launched(bit) => Value::TRUE,
        // `launched` comes first in the function, and so first among the operands.
        Op::And if is_launched(inst.arg(0)) => inst.arg(1),
        _ => bit,
    }
}

impl Pass for Rebuild<'_> {
    #[inline]
    fn instruction(&mut self, b: &mut Builder, value: Value, inst: Inst) {
        if inst.op.class() != Class::Pure && self.lockstep.binary_search(&value).is_ok() {
            b.effect(Op::WaveBarrier);
        }
        let views = self.live.views(value);
        if views != BIT || inst.op == Op::Argument {
            let number = self.number(b, value, inst);
            self.numbers.set(value, number);
        }
        if views & BIT != 0 {
            let bit = self.bit_of_operation(b, value, inst);
            self.bits.set(value, bit);
        }
    }

    fn operand(&mut self, b: &mut Builder, user: Value, operand: Value) -> Value {
        let region =
            self.choices[user.index()].region.then(|| self.masks.test_of_branch(&self.masks.module.inst(user)));
        let Some((test, first_arm_runs)) = region.flatten() else { return self.numbers.get(operand) };
        let mut bit = self.bit(b, self.masks.module.inst(test).arg(0));
        if self.choices[user.index()].by_quads {
            bit = b.unary(Op::QuadAny, bit);
        }
        if first_arm_runs { bit } else { b.not(bit) }
    }

    fn begin_if(&mut self, b: &mut Builder, start: Value, condition: Value) -> Label {
        if condition.is_constant() {
            return b.begin_block();
        }
        if self.choices[start.index()].region {
            self.obligations.branches.push((start, Value::at(b.insts().len())));
            self.skips.extend(self.masks.candidate(start, self.live).map(|candidate| candidate.skip));
        }
        b.begin_if(condition)
    }

    fn jump(&mut self, b: &mut Builder, edge: Value, inst: &Inst, labels: &[Label], values: &mut Vec<Value>) {
        if self.skips.pop_if(|&mut skip| skip == edge).is_some() {
            // What a skipping lane has wrong it must not read, so it need not keep the old value alive for it.
            let views = self.masks.module.transfers(inst).flat_map(|(result, _)| {
                let (needed, tainted) = (self.live.views(result), self.choices[result.index()].tainted);
                [NUMBER, BIT].into_iter().filter(move |view| needed & view != 0).map(move |view| tainted & view != 0)
            });
            for (value, _) in values.iter_mut().zip(views).filter(|&(_, is_tainted)| is_tainted) {
                *value = b.zero(b.ty(*value));
            }
        }
        b.jump(inst.op, labels[inst.immediate() as usize], values);
    }

    fn send(&mut self, b: &mut Builder, merge: Value, argument: Value, values: &mut Vec<Value>) {
        let views = self.live.views(merge);
        if views & NUMBER != 0 {
            values.push(self.numbers.get(argument));
        }
        if views & BIT != 0 {
            let bit = self.bit(b, argument);
            values.push(b.known_truth(bit));
        }
    }

    fn receive(&mut self, b: &mut Builder, merge: Value, values: &mut &[Value]) {
        for view in [NUMBER, BIT] {
            if self.live.views(merge) & view != 0 {
                let new = self.merged(b, merge, view, values[0]);
                if view == BIT {
                    self.bits.set(merge, new)
                } else {
                    self.numbers.set(merge, new)
                }
                *values = &values[1..];
            }
        }
    }
}
