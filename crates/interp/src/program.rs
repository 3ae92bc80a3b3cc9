//! What is worked out once for a dispatch: which instructions run, and where each value is kept.

use shaderlift_ir::{Class, Extent, Liveness, Memory, Module, Op, Type, Value};
use shaderlift_target::Dispatch;

use crate::Error;

/// The most lanes in a group. No device has more than 2,048.
const MAX_GROUP_LANES: u64 = 1 << 16;

pub(crate) struct Program<'a> {
    pub module: &'a Module,
    pub live: Liveness,
    pub wave_size: usize,
    pub groups: [u32; 3],
    pub group_size: [u32; 3],
    pub group_lanes: u32,
    /// For each position, the first from there on that has to run.
    pub next: Vec<u32>,
    /// For each construct, the number of constructs around it in its function.
    pub depths: Vec<u32>,
    /// For each private memory, where it starts in a lane's bytes.
    pub private_starts: Vec<usize>,
    pub private_bytes: usize,
    pub register_count: usize,
    /// The row of each instruction's first component. A row holds one number for each lane, and constants come first.
    rows: Vec<u32>,
    specialization: Vec<(u32, u32)>,
}

impl<'a> Program<'a> {
    pub fn new(module: &'a Module, dispatch: &Dispatch) -> Result<Self, Error> {
        let mut program = Self {
            module,
            groups: dispatch.groups,
            live: Liveness::default(),
            wave_size: module.header.wave_size as usize,
            group_size: [0; 3],
            group_lanes: 0,
            next: Vec::new(),
            depths: vec![0; module.construct_count()],
            private_starts: Vec::new(),
            private_bytes: 0,
            register_count: 0,
            rows: vec![0; module.insts().len()],
            specialization: dispatch.specialization.clone(),
        };
        program.live.compute(module);
        let uses_image = |value: &Value| module.inst(*value).op.uses_image() && program.live.is_live(*value);
        if let Some(access) = (0..module.insts().len()).map(Value::at).find(uses_image) {
            return Err(Error::Image(module.origin(access)));
        }
        program.lay_out_code();

        for memory in &module.header.memories {
            program.private_starts.push(program.private_bytes);
            if let Memory::Private { words } = *memory {
                program.private_bytes += 4 * words as usize;
            }
        }
        for (axis, extent) in module.header.group_size.into_iter().enumerate() {
            program.group_size[axis] = program.extent(extent).map_err(Error::Dispatch)?;
        }
        let lanes = program.group_size.iter().fold(1u64, |lanes, &size| lanes.saturating_mul(size.into()));
        if !(1..=MAX_GROUP_LANES).contains(&lanes) {
            return Err(Error::Dispatch(format!("a group has {lanes} lanes, not 1 to {MAX_GROUP_LANES}")));
        }
        program.group_lanes = lanes as u32;
        Ok(program)
    }

    fn lay_out_code(&mut self) {
        let module = self.module;
        let (mut rows, mut depth) = (module.constants().count() as u32, 0);
        while let Some(inst) = module.insts().get(self.next.len()) {
            let position = self.next.len();
            let is_live = self.live.is_live(Value::at(position));
            let runs = match inst.op {
                Op::Function | Op::Block | Op::If | Op::Loop if !is_live => {
                    self.next.resize(module.construct(inst).end.index() + 1, u32::MAX);
                    continue;
                }
                Op::Function | Op::Block | Op::If | Op::Loop => {
                    self.depths[inst.immediate() as usize] = depth;
                    depth += 1;
                    true
                }
                Op::End => {
                    depth -= 1;
                    true
                }
                // An access reads its pointer's operands itself, and edges write merges.
                Op::Place | Op::Element | Op::Param | Op::Result | Op::Argument | Op::Nop => false,
                op => is_live || op.class() == Class::Control,
            };
            if is_live && !matches!(inst.ty, Type::VOID | Type::POINTER) {
                self.rows[position] = rows;
                rows += inst.ty.components();
            }
            self.next.push(if runs { position as u32 } else { u32::MAX });
        }
        for position in (1..self.next.len()).rev() {
            self.next[position - 1] = self.next[position - 1].min(self.next[position]);
        }
        self.register_count = rows as usize * self.wave_size;
    }

    /// Where lane 0 keeps the first component of `value`. Other lanes follow, and then other components.
    #[inline]
    pub fn register(&self, value: Value) -> usize {
        self.wave_size * if value.is_constant() { value.index() } else { self.rows[value.index()] as usize }
    }

    pub fn extent(&self, extent: Extent) -> Result<u32, String> {
        match extent {
            Extent::Fixed(number) => Ok(number),
            Extent::Specialized(id) => {
                let given = self.specialization.iter().find(|constant| constant.0 == id);
                given.map(|constant| constant.1).ok_or_else(|| format!("specialisation constant {id} has no value"))
            }
        }
    }
}
