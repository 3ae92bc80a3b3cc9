//! Finds the registers that each loop writes, which are the ones that it must carry from round to round.

use shaderlift_ir::Variable;
use shaderlift_ir::structure::Step;

use super::registers::{self, CLOCK, MODE, SCC, SELECTOR, STAGE};
use crate::graph::Graph;
use crate::instruction::Instruction;
use crate::table::{Flags, Kind, Space};

/// A set of the variables that every kernel has.
#[derive(Clone, Copy, Default)]
pub struct VariableSet([u64; registers::FIXED_VARIABLES.div_ceil(64)]);

impl VariableSet {
    fn insert(&mut self, variable: Variable) {
        self.0[variable.0 as usize / 64] |= 1 << (variable.0 % 64);
    }

    pub fn contains(&self, variable: Variable) -> bool {
        self.0[variable.0 as usize / 64] >> (variable.0 % 64) & 1 != 0
    }

    pub fn iter(&self) -> impl Iterator<Item = Variable> {
        (0..).zip(self.0).flat_map(|(word, bits)| super::bits::ones(bits).map(move |bit| Variable(64 * word + bit)))
    }

    fn insert_written(&mut self, inst: &Instruction, wave_size: u32) {
        for (first, count) in inst.written(wave_size) {
            for register in (0..count).map(|word| first.plus(word)) {
                self.insert(registers::variable(register));
                if wave_size == 64 && register.is_scalar() {
                    self.insert(registers::pair_variable(register));
                }
            }
        }
        if inst.row.has(Flags::SCC | Flags::NONZERO) || inst.row.result() == Kind::Scc {
            self.insert(SCC);
        }
        if inst.space == Space::Export || inst.row.source(0) == Kind::Message {
            self.insert(STAGE);
        }
        if inst.row.has(Flags::STATE) {
            self.insert(MODE);
            self.insert(CLOCK);
        }
    }
}

#[derive(Default)]
pub struct Loops {
    writes: Vec<VariableSet>,
    /// For each open construct, the innermost loop that it is or lies in.
    open: Vec<Option<usize>>,
}

impl Loops {
    /// What each loop writes, in the order in which they open.
    pub fn writes(&self) -> &[VariableSet] {
        &self.writes
    }

    pub fn find_writes(&mut self, graph: &Graph, steps: &[Step], wave_size: u32) {
        self.writes.clear();
        if !steps.contains(&Step::Loop) {
            return;
        }
        for step in steps {
            match (step, self.open.last().copied().flatten()) {
                (Step::Loop, _) => {
                    self.open.push(Some(self.writes.len()));
                    self.writes.push(VariableSet::default());
                }
                (Step::Block | Step::If | Step::IfSelector(_), inside) => self.open.push(inside),
                (Step::End, inner) => {
                    self.open.pop();
                    if let (Some(inner), Some(&Some(outer))) = (inner, self.open.last()) {
                        let written = self.writes[inner].0;
                        self.writes[outer].0.iter_mut().zip(written).for_each(|(outer, inner)| *outer |= inner);
                    }
                }
                (Step::SetSelector(_), Some(inside)) => self.writes[inside].insert(SELECTOR),
                (&Step::Code(block), Some(inside)) => {
                    graph.code(block).iter().for_each(|inst| self.writes[inside].insert_written(inst, wave_size));
                }
                _ => {}
            }
        }
    }
}
