//! Runs a capture as an emulator would: it analyses, resolves and emits each shader, and binds what they ask for.

mod draw;
mod images;
mod memory;

use ash::vk;
use shaderlift::rdna::{Companion, ShaderStage};
use shaderlift::{
    Capture, CapturedShader, Declared, Location, MissReport, Options, Regions, Resolved, Resource, Translator,
};
use shaderlift_ir::Stage;
use shaderlift_target::Faults;

use crate::scene::{self, Binding, Descriptor, Image, Scene, Span, Step, Work};
use crate::{Device, Error};

/// Which of a shader's modules to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The one for the capture's descriptors.
    Specialised,
    /// The one that suits all descriptors.
    Generic,
}

/// Why a capture cannot be run.
#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    /// A shader cannot be translated.
    #[error(transparent)]
    Translation(#[from] shaderlift::Error),
    /// The device refused.
    #[error(transparent)]
    Device(#[from] Error),
    /// The capture asks for something that cannot be set up.
    #[error("{0}")]
    Capture(String),
}

/// What running a capture left.
#[derive(Clone, Debug)]
pub struct Replay {
    /// The guest's memory, with what the shaders wrote to buffers and images.
    pub memory: Regions,
    /// The colour targets of a draw.
    pub colours: Vec<Image>,
    /// Its depth target, whose texels are `f32`.
    pub depth: Option<Image>,
    /// The descriptors that were garbage or could not be read.
    pub misses: Vec<MissReport>,
    /// What the shaders did not find when they ran.
    pub faults: Faults,
}

/// A capture as work for a device. Shader *n* of a step has descriptor set *n*.
pub struct Staged<'a> {
    /// The work.
    pub scene: Scene,
    capture: &'a Capture,
    images: images::Images,
    misses: Vec<MissReport>,
    /// The buffers that a mesh or tessellation stage takes, by their numbers.
    tables: Vec<(u32, Span)>,
}

/// A shader of a step.
#[derive(Clone, Copy)]
enum Source<'a> {
    Guest(&'a CapturedShader),
    Companion(Companion),
}

/// How shaders are translated.
struct Tools<'a> {
    translator: &'a mut Translator,
    options: &'a Options,
    form: Form,
}

impl Device {
    /// Translates and runs a capture.
    pub fn replay(&self, capture: &Capture, options: &Options, form: Form) -> Result<Replay, ReplayError> {
        Staged::new(capture, &mut Translator::default(), options, form)?.play(self)
    }
}

impl<'a> Staged<'a> {
    /// Translates a capture, and lays out what it needs.
    pub fn new(
        capture: &'a Capture,
        translator: &mut Translator,
        options: &Options,
        form: Form,
    ) -> Result<Self, ReplayError> {
        let work = capture.work.as_ref().ok_or_else(|| refusal("the capture has no dispatch or draw"))?;
        let is_compute = |captured: &CapturedShader| captured.shader.stage == ShaderStage::Compute;
        let scene = Scene { buffers: memory::buffers(&capture.memory), ..Scene::default() };
        let mut staged = Self { scene, capture, images: Default::default(), misses: Vec::new(), tables: Vec::new() };
        let tools = &mut Tools { translator, options, form };
        match (work, &capture.shaders[..]) {
            (&shaderlift::Work::Dispatch { groups }, [only]) if is_compute(only) => {
                staged.add_step(&[Source::Guest(only)], Work::Dispatch(groups), tools)?;
            }
            (shaderlift::Work::Draw(draw), all) if !all.iter().any(is_compute) => staged.add_draw(draw, all, tools)?,
            _ => return Err(refusal("a dispatch takes one compute shader, and a draw takes graphics shaders")),
        }
        staged.images.bind_heap(&mut staged.scene);
        Ok(staged)
    }

    fn add_step(&mut self, sources: &[Source], work: Work, tools: &mut Tools) -> Result<(), ReplayError> {
        let mut step = Step { shaders: Vec::new(), bindings: Vec::new(), push_constants: Vec::new(), work };
        for (set, &source) in (0..).zip(sources) {
            self.add_shader(&mut step, set, source, tools)?;
        }
        self.scene.steps.push(step);
        Ok(())
    }

    fn add_shader(&mut self, step: &mut Step, set: u32, source: Source, tools: &mut Tools) -> Result<(), ReplayError> {
        let (translator, mut resolved) = (&mut *tools.translator, Resolved::default());
        let translation = match source {
            Source::Guest(captured) => {
                let plan = translator.analyse(&captured.shader, tools.options)?;
                plan.resolve(&captured.user_data, &mut &self.capture.memory, &mut resolved);
                self.misses.extend(resolved.misses.iter().map(|&miss| plan.explain(&resolved, miss)));
                let key = (tools.form == Form::Specialised).then_some(&resolved.key);
                for binding in resolved.bindings.iter().filter(|binding| key.is_none() && !binding.kind.is_memory()) {
                    self.images.add_to_heap(&mut self.scene, &self.capture.memory, binding)?;
                }
                translator.emit(&plan, key, Location::in_set(set))?
            }
            Source::Companion(companion) => {
                translator.emit_companion(companion, tools.options, Location::in_set(set))?
            }
        };
        for declared in translation.bindings {
            step.bindings.push(self.bind(declared, &resolved)?);
        }
        step.shaders.push(scene::Shader {
            stage: stage_flags(translation.ir.module.header.stage),
            spirv: translation.spirv.to_vec(),
            entry: "main".into(),
            requirements: Some(translation.requirements),
            specialization: Vec::new(),
        });
        Ok(())
    }

    fn bind(&mut self, declared: &Declared, resolved: &Resolved) -> Result<Binding, ReplayError> {
        let Location { set, binding } = declared.location;
        let descriptor = match declared.resource {
            Resource::PageTable => Descriptor::PageTable,
            Resource::Faults => Descriptor::Faults,
            Resource::Constants => Descriptor::Buffer(
                self.scene.add_buffer(resolved.constants.iter().flat_map(|word| word.to_le_bytes()).collect()),
            ),
            Resource::Slot(slot) => match &resolved.bindings[slot] {
                memory if memory.kind.is_memory() => {
                    Descriptor::Buffer(memory::span(&self.scene, memory.address, memory.bytes)?)
                }
                other => {
                    let descriptor = self.images.bind(&mut self.scene, &self.capture.memory, other)?;
                    return Ok(Binding {
                        set,
                        binding,
                        kind: images::descriptor_type(other.kind),
                        descriptors: vec![descriptor],
                    });
                }
            },
            Resource::Other(shaderlift::rdna::GDS_BINDING) => {
                Descriptor::Buffer(self.scene.add_buffer(vec![0; shaderlift::rdna::GDS_BUFFER_BYTES as usize]))
            }
            other => {
                if let Some((_, table)) = self.tables.iter().find(|&&(number, _)| number == other.number()) {
                    return Ok(Binding::storage(set, binding, Descriptor::Buffer(table.clone())));
                }
                // The heap is filled when all shaders have added to it.
                let kind = images::heap_type(other.number());
                let kind = kind.ok_or_else(|| refusal(format!("nothing can be bound for {other:?}")))?;
                return Ok(Binding { set, binding, kind, descriptors: Vec::new() });
            }
        };
        Ok(Binding::storage(set, binding, descriptor))
    }

    /// Runs the scene. While shaders miss images or samplers in the heap, it adds them and starts again.
    pub fn play(mut self, device: &Device) -> Result<Replay, ReplayError> {
        loop {
            let mut scene = self.scene.clone();
            let ((faults, _), mut has_grown) = (device.play(&mut scene)?, false);
            for binding in faults.names.iter().copied().filter_map(shaderlift::Binding::from_heap_name) {
                has_grown |= self.images.add_to_heap(&mut self.scene, &self.capture.memory, &binding)?;
            }
            if !has_grown {
                return Ok(Self { scene, ..self }.finish(faults));
            }
            self.images.bind_heap(&mut self.scene);
        }
    }

    fn finish(self, faults: Faults) -> Replay {
        let Self { scene, capture, images, misses, .. } = self;
        let mut memory = memory::read_back(&scene, &capture.memory);
        images.write_back(&scene, &mut memory);
        let draw = scene.steps.iter().rev().find_map(Step::draw);
        let image = |view: &scene::View| scene.images[view.image].clone();
        let colours = draw.iter().flat_map(|draw| draw.colors.iter().flatten()).map(image).collect();
        let depth = draw.and_then(|draw| draw.depth.as_ref()).map(|depth| image(&depth.view));
        Replay { memory, colours, depth, misses, faults }
    }
}

fn refusal(reason: impl Into<String>) -> ReplayError {
    ReplayError::Capture(reason.into())
}

fn stage_flags(stage: Stage) -> vk::ShaderStageFlags {
    match stage {
        Stage::Compute => vk::ShaderStageFlags::COMPUTE,
        Stage::Vertex => vk::ShaderStageFlags::VERTEX,
        Stage::TessellationControl => vk::ShaderStageFlags::TESSELLATION_CONTROL,
        Stage::TessellationEvaluation => vk::ShaderStageFlags::TESSELLATION_EVALUATION,
        Stage::Mesh => vk::ShaderStageFlags::MESH_EXT,
        Stage::Pixel => vk::ShaderStageFlags::FRAGMENT,
    }
}
