//! Runs the guest's waves on the host's subgroups.
//!
//! A wave takes a whole subgroup, or a slice of a wider one. On a narrower host each invocation runs several lanes:
//! an instruction whose value differs between lanes is copied for each, and so is a whole construct that lanes go
//! through separately. The host's group is one row of whole subgroups, so lanes that the dispatch did not ask for
//! exist too, as they do in the guest. Stages with no groups take a quad or one vertex as their subgroup.

mod ghosts;
mod lanes;
mod quads;

use shaderlift_ir::{
    Access, Builder, Class, Extent, FunctionId, Input, Inst, Liveness, Lowering, Memory, MemoryId, Module, Op, Pass,
    Value, Walker,
};
use shaderlift_target::{Feature, Profile, host};

use crate::Error;
use crate::route::Route;
use crate::uniformity::Uniformity;
use crate::workspace::Workspace;
use lanes::Lanes;
use quads::Quads;

/// How a guest's waves lie in the host's subgroups.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaveLayout {
    /// The number of lanes in a guest wave.
    pub wave_size: u32,
    /// The number of invocations in a host subgroup.
    pub subgroup_size: u32,
    /// The number of guest lanes in a subgroup: one wave, or several in a wider subgroup.
    pub lanes_per_subgroup: u32,
}

impl WaveLayout {
    /// The number of guest lanes that each invocation runs.
    pub fn lanes_per_invocation(self) -> u32 {
        (self.wave_size / self.subgroup_size).max(1)
    }

    /// The size of the host's group for a guest group of this many lanes.
    pub fn host_group_size(self, lanes: u32) -> u32 {
        lanes.div_ceil(self.lanes_per_subgroup).saturating_mul(self.subgroup_size)
    }

    /// Adds the size of the host's group to specialisation constants that give the guest's.
    pub fn specialize(self, constants: &mut Vec<(u32, u32)>) {
        let sizes = constants.iter().filter(|(id, _)| host::GROUP_SIZE_IDS.contains(id));
        let lanes = sizes.fold(1u32, |lanes, &(_, size)| lanes.saturating_mul(size));
        constants.retain(|&(id, _)| id != host::HOST_GROUP_SIZE_ID);
        constants.push((host::HOST_GROUP_SIZE_ID, self.host_group_size(lanes)));
    }
}

#[derive(Default)]
pub struct Waves {
    uniformity: Uniformity,
    ghosts: Route<ghosts::Truth>,
    inner_walker: Walker,
    copies: Vec<Value>,
    private_copies: Vec<MemoryId>,
}

impl Waves {
    pub fn run(&mut self, workspace: &mut Workspace, profile: &Profile) -> Result<Option<WaveLayout>, Error> {
        workspace.analyse();
        let (needs, wave_size) = (Needs::of(&workspace.module, &workspace.live), workspace.module.header.wave_size);
        if let Some(real_lanes) = workspace.module.header.stage.real_lanes() {
            return self.run_alone(workspace, needs, real_lanes, profile).map(|()| None);
        }
        if !needs.wave {
            if needs.lane {
                workspace.rewrite(|_, _, _| NumberLanes, |_, _| ());
                workspace.advance();
            }
            return Ok(None);
        }
        let subgroup_size = profile.subgroup_size;
        let is_shared = subgroup_size > wave_size && !polls(&workspace.module);
        let layout = WaveLayout {
            wave_size,
            subgroup_size,
            lanes_per_subgroup: if is_shared { subgroup_size } else { wave_size },
        };
        self.spread(workspace, layout, layout.lanes_per_invocation(), profile)?;
        Ok(Some(layout))
    }

    /// In a stage with no groups, each vertex or quad is a wave of its own.
    fn run_alone(
        &mut self,
        workspace: &mut Workspace,
        needs: Needs,
        real_lanes: u32,
        profile: &Profile,
    ) -> Result<(), Error> {
        if needs.wave {
            let wave_size = workspace.module.header.wave_size;
            let layout = WaveLayout { wave_size, subgroup_size: real_lanes, lanes_per_subgroup: wave_size };
            let has_ghosts = ghosts::matter(&mut self.ghosts, &workspace.module, &workspace.live, real_lanes);
            self.spread(workspace, layout, if has_ghosts { layout.lanes_per_invocation() } else { 1 }, profile)?;
        }
        if needs.wave || needs.lane || needs.quad {
            workspace.analyse();
            self.uniformity.compute(&workspace.module, Some(&workspace.live));
            workspace.rewrite(|_, _, _| Quads { real_lanes, uniformity: &self.uniformity }, |_, _| ());
            workspace.advance();
        }
        Ok(())
    }

    /// Runs the first `count` of the lanes that fall to each invocation.
    fn spread(
        &mut self,
        workspace: &mut Workspace,
        layout: WaveLayout,
        count: u32,
        profile: &Profile,
    ) -> Result<(), Error> {
        let Workspace { module: source, builder: b, walker, live, .. } = workspace;
        let (count, has_groups) = (count as usize, source.header.stage.real_lanes().is_none());
        self.uniformity.compute(source, Some(live));
        let is_filled = fixed_lanes(source).is_some_and(|lanes| lanes % u64::from(layout.wave_size) == 0);
        if has_groups && !is_filled && !source.uses_any(&[Op::Launched]) {
            return Err(Error::Unsupported {
                offset: 0,
                what: "a wave operation in a partly filled wave, without `launched`,",
            });
        }
        if count > 1
            && let Some(meeting) = self.uniformity.divergent_meeting(source, live)
        {
            let what =
                "a wave operation, barrier or return in divergent control flow, on a host narrower than the wave,";
            return Err(Error::Unsupported { offset: source.origin(meeting), what });
        }
        self.copies.resize(source.insts().len() * count, Value::NONE);

        b.start_from(source);
        let header = b.header_mut();
        let host_size = match fixed_lanes(source) {
            Some(lanes) => Extent::Fixed(layout.host_group_size(lanes.try_into().unwrap_or(u32::MAX))),
            None => Extent::Specialized(host::HOST_GROUP_SIZE_ID),
        };
        if has_groups {
            header.group_size = [host_size, Extent::Fixed(1), Extent::Fixed(1)];
        }
        header.wave_size = layout.subgroup_size;
        header.maximal_reconvergence = layout.subgroup_size > 1 && profile.has(Feature::MaximalReconvergence);
        header.lockstep_waves = profile.measured.faulty_subgroup_barriers;
        self.private_copies.clear();
        for (&memory, id) in source.header.memories.iter().zip(0..) {
            let is_own = |copy| copy > 0 && matches!(memory, Memory::Private { .. });
            self.private_copies
                .extend((0..count).map(|copy| if is_own(copy) { header.add_memory(memory) } else { MemoryId(id) }));
        }

        let lanes = Lanes { layout, group_size: source.header.group_size };
        let mut spread = Spread { source, live, waves: self, lanes, count, alone: None };
        walker.functions(source, live, b, &mut spread);
        workspace.advance();
        Ok(())
    }
}

/// What a module's lanes need of each other.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    /// Their whole wave.
    pub wave: bool,
    /// The others in their quad.
    pub quad: bool,
    /// Their numbers.
    pub lane: bool,
}

impl Needs {
    pub fn of(module: &Module, live: &Liveness) -> Self {
        let mut needs = Self::default();
        for (_, inst) in module.insts().iter().enumerate().filter(|&(position, _)| live.is_live(Value::at(position))) {
            match inst.op {
                Op::Launched | Op::WaveBarrier => needs.wave = true,
                Op::QuadAny | Op::QuadShuffle => needs.quad = true,
                Op::LaneBit => needs.lane = true,
                Op::Input => needs.lane |= matches!(Input::ALL[inst.immediate() as usize], Input::Lane | Input::Wave),
                op => needs.wave |= op.class() == Class::Wave,
            }
        }
        needs
    }
}

/// Whether a loop watches memory. A wave that does so may be waiting for another, which it would keep from running if
/// they shared a subgroup.
fn polls(module: &Module) -> bool {
    let mut loop_end = Value::at(0);
    module.insts().iter().enumerate().any(|(position, inst)| match inst.op {
        Op::Loop => {
            loop_end = loop_end.max(module.construct(inst).end);
            false
        }
        _ if Value::at(position) > loop_end => false,
        Op::Load => inst.access().contains(Access::COHERENT),
        op => op == Op::Atomic && inst.arg(1) == Value::ZERO,
    })
}

/// The number of lanes in a group, if the module fixes it.
fn fixed_lanes(module: &Module) -> Option<u64> {
    module.header.group_size.iter().try_fold(1u64, |lanes, extent| match *extent {
        Extent::Fixed(size) => Some(lanes.saturating_mul(size.into())),
        Extent::Specialized(_) => None,
    })
}

/// Gives lanes their numbers in a module whose lanes never meet, so that it runs at any subgroup size.
struct NumberLanes;

impl Lowering for NumberLanes {
    fn lower(&mut self, b: &mut Builder, _: Value, inst: Inst) -> Value {
        let wave_size = b.header.wave_size;
        let input = (inst.op == Op::Input).then(|| Input::ALL[inst.immediate() as usize]);
        if inst.op != Op::LaneBit && !matches!(input, Some(Input::Lane | Input::Wave)) {
            return b.emit(inst);
        }
        let index = b.input(Input::LocalIndex);
        let lane = b.and_with(index, (wave_size - 1).into());
        match input {
            Some(Input::Wave) => b.lshr_by(index, wave_size.ilog2()),
            Some(_) => lane,
            None => lanes::bit_at(b, inst.arg(0), lane),
        }
    }
}

/// Rewrites a module for one [`WaveLayout`].
struct Spread<'a> {
    source: &'a Module,
    live: &'a Liveness,
    waves: &'a mut Waves,
    lanes: Lanes,
    /// The number of lanes in each invocation.
    count: usize,
    /// The one lane that the construct being copied is for.
    alone: Option<usize>,
}

impl Spread<'_> {
    fn get(&self, value: Value, copy: usize) -> Value {
        if value.is_constant() { value } else { self.waves.copies[value.index() * self.count + copy] }
    }

    /// The lanes for which `value` has to be computed.
    fn lanes_of(&self, value: Value) -> std::ops::Range<usize> {
        match self.alone {
            Some(copy) => copy..copy + 1,
            None if self.waves.uniformity.is_uniform(value) => 0..1,
            None => 0..self.count,
        }
    }

    fn set(&mut self, value: Value, copy: usize, new: Value) {
        let is_shared = self.alone.is_none() && self.waves.uniformity.is_uniform(value);
        let copies = &mut self.waves.copies[value.index() * self.count..][..self.count];
        if is_shared { copies.fill(new) } else { copies[copy] = new }
    }

    fn lane_instruction(&mut self, b: &mut Builder, inst: Inst, copy: usize) -> Value {
        let mut new = inst.map_values(|operand| self.get(operand, copy));
        let first = |slot| (0..self.count).map(move |copy| (inst.arg(slot), copy));
        let sources = first(0).map(|(value, copy)| self.get(value, copy));
        let (copy_number, is_ghost) = (copy as u32, copy > 0 && b.header.stage.real_lanes().is_some());
        match inst.op {
            Op::Vector | Op::Call => b.copy_listed(self.source, &inst, |_, part| self.get(part, copy)),
            Op::Argument => b.argument(inst.ty),
            Op::Opaque => new.arg(0),
            // A ghost has no pixel or vertex, so its inputs may be anything.
            Op::Input | Op::Varying | Op::Weight | Op::Interpolate if is_ghost && !inst.is_input(Input::Lane) => {
                b.zero(inst.ty)
            }
            Op::Input => self.lanes.input(b, Input::ALL[inst.immediate() as usize], copy_number),
            Op::Launched => self.lanes.launched(b, copy_number),
            Op::LaneBit => self.lanes.lane_bit(b, new.arg(0), copy_number),
            Op::QuadAny if self.source.inst(inst.arg(0)).op == Op::Launched => Value::from_bool(copy == 0),
            Op::Ballot => self.lanes.ballot(b, sources),
            Op::Any => self.lanes.any(b, sources),
            Op::FirstLane | Op::ReadLane | Op::Shuffle if self.waves.uniformity.is_uniform(inst.arg(0)) => new.arg(0),
            Op::FirstLane => self.lanes.first_lane(b, sources, new.arg(1)),
            Op::ReadLane => self.lanes.read_lane(b, sources, new.arg(1)),
            Op::Shuffle => self.lanes.shuffle(b, sources, new.arg(1)),
            Op::Store if is_ghost && b.output_at(new.arg(0)).is_some() => Value::NONE,
            Op::Place | Op::Element => {
                new.args[inst.op.value_count()] =
                    self.waves.private_copies[inst.memory().0 as usize * self.count + copy].0;
                b.emit(new)
            }
            Op::Store | Op::Atomic if self.has_spare_waves() && b.inst(new.arg(0)).op == Op::Place => {
                let (place, exists) = (b.inst(new.arg(0)), self.lanes.wave_exists(b));
                let guard = b.and(place.arg(1), exists);
                new.args[0] = b.place(place.memory(), place.arg(0), guard).raw();
                b.emit(new)
            }
            Op::ImageWrite | Op::ImageAtomic if self.has_spare_waves() => {
                let exists = self.lanes.wave_exists(b);
                b.guarded(exists, new.ty, |b| b.emit(new))
            }
            _ => b.emit(new),
        }
    }

    /// Whether a subgroup may hold a wave that the dispatch did not ask for at all. It comes along for the barriers,
    /// and so runs the scalar code, but must not write.
    fn has_spare_waves(&self) -> bool {
        self.lanes.layout.subgroup_size > self.lanes.layout.wave_size
    }
}

impl Pass for Spread<'_> {
    fn instruction(&mut self, b: &mut Builder, value: Value, inst: Inst) {
        for copy in self.lanes_of(value) {
            let new = self.lane_instruction(b, inst, copy);
            self.set(value, copy, new);
        }
    }

    fn operand(&mut self, _: &mut Builder, _: Value, operand: Value) -> Value {
        self.get(operand, self.alone.unwrap_or(0))
    }

    fn send(&mut self, _: &mut Builder, merge: Value, argument: Value, values: &mut Vec<Value>) {
        values.extend(self.lanes_of(merge).map(|copy| self.get(argument, copy)));
    }

    fn receive(&mut self, _: &mut Builder, merge: Value, values: &mut &[Value]) {
        for copy in self.lanes_of(merge) {
            self.set(merge, copy, values[0]);
            *values = &values[1..];
        }
    }

    fn construct(&mut self, b: &mut Builder, start: Value) -> bool {
        let inst = self.source.inst(start);
        let is_helper = inst.op == Op::Function && FunctionId(inst.args[1]) != FunctionId::ENTRY;
        if self.count == 1 || self.alone.is_some() || (self.waves.uniformity.is_uniform(start) && !is_helper) {
            return false;
        }
        let range = start.index()..self.source.construct(&inst).end.index() + 1;
        let mut walker = std::mem::take(&mut self.waves.inner_walker);
        for copy in 0..if is_helper { 1 } else { self.count } {
            self.alone = Some(copy);
            walker.range(self.source, self.live, range.clone(), b, self);
            if b.arm_has_ended() {
                break;
            }
        }
        self.waves.inner_walker = walker;
        self.alone = None;
        true
    }
}
