//! Recovers per-lane control flow from execution masks.
//!
//! The exact lift runs every lane through every block, and branches on whether *any* lane of a mask is set. Three
//! rewrites make that an ordinary program. Each is sound only under conditions that show in its own result, so the
//! pass tries them all, checks the result, and tries again without those that failed.
//!
//! - A **region** is a branch on any lane's bit that each lane can take on its own bit. That holds if a lane whose bit
//!   is clear would do nothing by coming along (see [`idle`]), reads none of the values that it would have changed (see
//!   [`taint`]), and is not needed for a wave operation. The whole function is a region too, whose idle lanes are those that the
//!   dispatch did not ask for.
//!   A region that takes derivatives or looks across its quad is entered by whole quads, so only they can skip it.
//! - A **guess** replaces a test of any lane, or a read of the first lane, by the lane's own value. That holds if the
//!   value is uniform.
//! - A **steady** param is a loop's execution mask, which front ends pass first, taken to stay set. That holds if every round passes it on set.
//!
//! Most shaders need one round.

mod idle;
mod masks;
mod rebuild;
mod taint;

use std::collections::{BTreeMap, BTreeSet};

use shaderlift_ir::{Inst, Liveness, Memory, Module, Op, Stage, Value};

use crate::lockstep::Lockstep;
use crate::route::Route;
use crate::uniformity::Uniformity;
use crate::workspace::Workspace;
use masks::{MaskDemand, Masks};
use rebuild::{Obligations, Rebuild};
use taint::SkippingLane;

/// After this many rounds the pass gives up on all three rewrites.
const MAX_ROUNDS: usize = 8;

/// A branch that may be a region.
#[derive(Clone, Copy)]
struct Candidate {
    /// The `if`, or for the whole function its first instruction.
    branch: Value,
    /// The comparison of the mask with zero.
    test: Value,
    /// The `break` by which lanes skip.
    skip: Value,
    /// The first and last instruction of the construct at whose end all lanes meet again.
    span: (Value, Value),
}

/// What the current round does with one instruction of the source.
#[derive(Clone, Copy, Default)]
struct Choice {
    /// The rewrite that applies to it has failed.
    refused: bool,
    /// It is the branch of a region.
    region: bool,
    /// It is the branch of a candidate whose quads must stay together.
    by_quads: bool,
    /// The views of this result that differ for a lane that skips.
    tainted: u8,
}

#[derive(Default)]
pub struct Recovery {
    uniformity: Uniformity,
    result_uniformity: Uniformity,
    views: Liveness,
    lockstep: Lockstep,
    idle: idle::IdleLanes,
    skipping: Route<taint::State>,
    candidates: Vec<Candidate>,
    choices: Vec<Choice>,
    /// The positions of barriers that lanes must reach together.
    barriers: Vec<Value>,
    /// The positions of what all lanes of a quad must reach together.
    quad_points: Vec<Value>,
    buffers: rebuild::Buffers,
    obligations: Obligations,
}

impl Recovery {
    pub fn run(&mut self, workspace: &mut Workspace, subgroup_size: u32) {
        let Workspace { module: source, builder, walker, live, .. } = workspace;
        self.uniformity.compute(source, None);
        let masks = Masks { module: source, uniformity: &self.uniformity };
        self.views.compute_views(source, &MaskDemand(masks));
        self.lockstep.compute(source, &self.views);
        self.choices.clear();
        self.choices.resize(source.insts().len(), Choice::default());
        let waves_are_split = subgroup_size < source.header.wave_size;
        self.find_candidates(source, waves_are_split);

        let mut round = 0;
        loop {
            round += 1;
            if round > MAX_ROUNDS {
                self.choices.iter_mut().for_each(|choice| choice.refused = true);
            }
            let masks = Masks { module: source, uniformity: &self.uniformity };
            self.idle.choose_regions(masks, &self.views, &self.candidates, &mut self.choices);
            let (buffers, obligations) = (&mut self.buffers, &mut self.obligations);
            let mut rebuild =
                Rebuild::new(masks, &self.views, &self.choices, &self.lockstep.points, buffers, obligations);
            walker.module(source, &self.views, builder, &mut rebuild);
            live.compute(builder);
            if !self.check(source, builder, live) {
                continue;
            }
            if round > MAX_ROUNDS || !waves_are_split || !self.has_divergent_meeting(builder, live) {
                break;
            }
            round = MAX_ROUNDS;
        }
        workspace.advance();
        workspace.live_is_current = true;
    }

    /// Lists the branches that have the shape of a region, inner ones first.
    fn find_candidates(&mut self, source: &Module, waves_are_split: bool) {
        let masks = Masks { module: source, uniformity: &self.uniformity };
        self.candidates.clear();
        self.barriers.clear();
        self.quad_points.clear();
        let mut writes = false;
        // A host can hold some lanes of a subgroup together, but not some of the lanes in one invocation.
        if waves_are_split {
            self.barriers.extend_from_slice(&self.lockstep.points);
        }
        for (position, inst) in source.insts().iter().enumerate() {
            let value = Value::at(position);
            match inst.op {
                Op::Barrier => self.barriers.push(value),
                Op::WaveBarrier if waves_are_split => self.barriers.push(value),
                Op::QuadAny | Op::QuadShuffle if self.views.is_live(value) => self.quad_points.push(value),
                Op::Through if inst.mode == Inst::DERIVES && self.views.is_live(value) => self.quad_points.push(value),
                Op::Store | Op::Atomic => writes |= matches!(source.memory_of(inst), Memory::Guest | Memory::Buffer(_)),
                Op::If if self.views.is_live(value) => self.candidates.extend(masks.candidate(value, &self.views)),
                _ => {}
            }
        }
        self.barriers.sort_unstable();
        self.candidates.retain(|candidate| !candidate.holds_any(&self.barriers));
        for candidate in &self.candidates {
            self.choices[candidate.branch.index()].by_quads = candidate.holds_any(&self.quad_points);
        }
        self.candidates.sort_unstable_by_key(|candidate| (candidate.span.1, std::cmp::Reverse(candidate.branch)));

        if self.lockstep.points.is_empty() && !source.uses_any(&[Op::WaveBarrier]) {
            let entry = source.functions()[0].start;
            // Helpers may run as if they were pixels, unless they could be seen or wait for their own writes.
            self.choices[entry.index()].by_quads =
                source.header.stage == Stage::Pixel && (writes || !self.quad_points.is_empty());
            let span = (entry, source.construct(&source.inst(entry)).end);
            self.candidates.push(Candidate { branch: entry, test: Value::NONE, skip: Value::NONE, span });
        }
    }

    /// Refuses rewrites whose conditions fail in `result`, and says whether all held.
    ///
    /// One kind of failure spoils the evidence for the next, so a round refuses only the first kind that it finds.
    fn check(&mut self, source: &Module, result: &Module, live: &Liveness) -> bool {
        let Obligations { guesses, taints, wave_operations, .. } = &mut self.obligations;
        for list in [guesses, taints, wave_operations] {
            list.retain(|&(_, new)| !new.is_constant() && live.is_live(new));
        }
        self.check_steady_params(result) && self.check_taints(source, result, live) && self.check_waves(result, live)
    }

    /// Whether a scalar that came through a region now hides that a wave stays together where it has to.
    fn has_divergent_meeting(&mut self, result: &Module, live: &Liveness) -> bool {
        result.uses_any(&[Op::Launched]) && {
            self.result_uniformity.compute(result, Some(live));
            self.result_uniformity.divergent_meeting(result, live).is_some()
        }
    }

    fn check_steady_params(&mut self, result: &Module) -> bool {
        let params = self.obligations.steady_params.iter();
        let changing = params.filter(|&&(_, param)| result.inst(param).mode != Inst::INVARIANT);
        changing.map(|&(old, _)| self.choices[old.index()].refused = true).count() == 0
    }

    fn check_taints(&mut self, source: &Module, result: &Module, live: &Liveness) -> bool {
        if self.obligations.taints.is_empty() {
            return true;
        }
        let mut taints = BTreeMap::<_, Vec<_>>::new();
        self.obligations.taints.iter().for_each(|&(start, taint)| taints.entry(start).or_default().push(taint));
        self.skipping.prepare(result);
        let mut held = true;
        for candidate in &self.candidates {
            let (Some(taints), Some(branch)) = (taints.get(&candidate.span.0), self.obligations.branch_of(candidate))
            else {
                continue;
            };
            // The taints stand in the arm around the construct at whose end lanes meet.
            let is_end = |position: &Value| result.inst(*position).op == Op::End;
            let end = (0..taints[0].index()).rev().map(Value::at).find(is_end).unwrap_or(branch);
            let horizon = self.skipping.known.arm_end(&result.inst(end));
            let skips_if_true = candidate.skip < source.construct(&source.inst(candidate.branch)).middle;
            if !(SkippingLane { module: result, taints, horizon }).is_harmless(
                &mut self.skipping,
                live,
                branch,
                skips_if_true,
            ) {
                self.choices[candidate.branch.index()].refused = true;
                held = false;
            }
        }
        held
    }

    /// Refuses guesses of values that are not uniform, and regions that need their whole wave.
    fn check_waves(&mut self, result: &Module, live: &Liveness) -> bool {
        let Obligations { guesses, wave_operations, .. } = &self.obligations;
        if guesses.is_empty() && wave_operations.is_empty() {
            return true;
        }
        self.result_uniformity.compute(result, Some(live));
        let mut held = true;
        let mut need_wave: BTreeSet<_> = wave_operations.iter().map(|&(old, _)| old).collect();
        for &(old, _) in guesses.iter().filter(|&&(_, new)| !self.result_uniformity.is_uniform(result.inst(new).arg(0)))
        {
            self.choices[old.index()].refused = true;
            need_wave.insert(old);
            held = false;
        }
        for candidate @ &Candidate { branch, test, span: (start, end), .. } in &self.candidates {
            if !self.choices[branch.index()].region || need_wave.range(start..end).next().is_none() {
                continue;
            }
            self.choices[branch.index()].refused = true;
            held = false;
            // The branch falls back on a guess. If that is bound to fail, a round is saved by saying so now.
            let condition = self.obligations.branch_of(candidate).map(|new| result.inst(new).arg(0));
            if condition.is_some_and(|condition| !self.result_uniformity.is_uniform(condition)) {
                self.choices[test.index()].refused = true;
            }
        }
        held
    }
}

impl Candidate {
    /// Whether one of these positions, which are in order, lies in its span.
    fn holds_any(&self, points: &[Value]) -> bool {
        points.get(points.partition_point(|&point| point < self.span.0)).is_some_and(|&next| next <= self.span.1)
    }

    fn is_whole_function(&self) -> bool {
        self.test == Value::NONE
    }
}

impl Obligations {
    /// The new `if` of a region.
    fn branch_of(&self, candidate: &Candidate) -> Option<Value> {
        let found = self.branches.binary_search_by_key(&candidate.branch, |&(old, _)| old).ok()?;
        Some(self.branches[found].1)
    }
}
