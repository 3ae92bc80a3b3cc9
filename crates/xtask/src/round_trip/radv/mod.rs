//! Has RADV compile a scene for a GPU that is not there, and writes down what that GPU would have been given.

mod binary;
pub mod memory;
mod registers;

use std::ffi::OsString;
use std::{env, fmt};

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use shaderlift::rdna::{Chip, Code, Patches, Shader, ShaderStage};
use shaderlift::{Capture, CapturedShader};
use shaderlift_testkit::spirv_words;
use shaderlift_vulkan::scene::{Geometry, Step, Vertices, Work};
use shaderlift_vulkan::{Device, Scene};

use super::case::Stage;
use binary::*;
use memory::{Memory, TABLES_HIGH};
use registers::Graphics;

/// The merged stages start with two more words, which user data holds after the other 32.
const MERGED_WORDS: usize = 32;

/// The form that vertex shaders take.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
pub enum Form {
    /// NGG, as on the PS5
    Ngg,
    /// NGG that culls its own primitives, which RADV prefers on gfx1030
    Culling,
    /// The legacy vertex stage
    Legacy,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Guest {
    pub chip: Chip,
    pub wave_size: u32,
    pub form: Form,
}

/// RADV's name for the GPU whose code is nearest to a chip's.
pub fn family(chip: Chip) -> &'static str {
    if chip == Chip::Gfx1013 { "navi10" } else { "navi21" }
}

impl Guest {
    /// The variables that make RADV compile for it.
    pub fn environment(self) -> Vec<(&'static str, OsString)> {
        let (debug, tuning) = [("nonggc", ""), ("", "nggc"), ("nongg", "")][self.form as usize];
        let waves = if self.wave_size == 32 { "cswave32,pswave32,gewave32" } else { "" };
        let variables = [
            ("VK_DRIVER_FILES", format!("/usr/share/vulkan/icd.d/radeon_icd.{}.json", env::consts::ARCH)),
            ("RADV_FORCE_FAMILY", family(self.chip).into()),
            ("RADV_DEBUG", debug.into()),
            ("RADV_PERFTEST", format!("{waves},{tuning}")),
        ];
        variables.into_iter().map(|(name, value)| (name, value.into())).collect()
    }
}

impl fmt::Display for Guest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-wave{}{}", self.chip, self.wave_size, ["", "-culling", "-legacy"][self.form as usize])
    }
}

/// Captures the one step of a scene. `device` is RADV's, as the guest's environment selects it.
pub fn capture(device: &Device, chip: Chip, scene: &Scene) -> Result<Capture> {
    let (step, compiled) = (&scene.steps[0], device.compile(scene)?);
    let binaries = Binary::all(&compiled[0].cache)?;
    let is_legacy_geometry = |binary: &Binary| binary.stage() == Stage::Geometry && !binary.has(IS_NGG);
    ensure!(!binaries.iter().any(is_legacy_geometry), "RADV gives it the legacy geometry stage, which the PS5 lacks");

    let (work, graphics) = match &step.work {
        &Work::Dispatch(groups) => (shaderlift::Work::Dispatch { groups }, None),
        Work::Draw(draw) => {
            let Geometry::Vertices(vertices) = &draw.geometry else { bail!("the guest has no mesh shaders") };
            let indices = vertices
                .indices
                .as_ref()
                .map(|indices| shaderlift::Indices { address: memory::span_address(&indices.span), bytes: 2 });
            let work = shaderlift::Work::Draw(shaderlift::Draw {
                vertices: vertices.range.end,
                instances: vertices.instances.end,
                indices,
                size: draw.extent,
                colour_formats: draw
                    .colors
                    .iter()
                    .map(|view| view.as_ref().map_or(0, |view| view.format.as_raw() as u32))
                    .collect(),
                depth: draw.depth.is_some(),
            });
            (work, Some(Graphics { binaries: &binaries, draw, vertices }))
        }
    };

    let mut memory = Memory::new(scene);
    let tables = Tables::new(&mut memory, step, binaries[0], graphics.as_ref().map(|graphics| graphics.vertices))?;
    let mut shaders = Vec::new();
    for (position, &binary) in (0..).zip(&binaries) {
        let address = memory::CODE + position * memory::SPACING;
        memory.regions.write(address, binary.code());
        // RADV's code makes a V# of its own address, whose stride would be in the bits above the 48th.
        let code = Code { address: address << 16 >> 16, bytes: binary.code().to_vec() };
        let wave_size = binary.get(WAVE_SIZE);
        let shader = Shader {
            chip,
            stage: binary.hardware_stage(),
            wave_size,
            code,
            next: None,
            scratch_bytes: binary.get(SCRATCH_PER_WAVE) / wave_size,
            registers: graphics
                .as_ref()
                .map_or_else(|| binary.registers().into_iter().collect(), |all| all.registers(binary)),
        };
        let user_data = tables.user_data(binary, &shader, step, position == 0);
        shaders.push(CapturedShader { shader, user_data });
    }
    Ok(Capture { shaders, memory: memory.regions, work: Some(work) })
}

/// The low halves of the addresses that user SGPRs may hold.
struct Tables {
    sets: Vec<u32>,
    set_table: u32,
    push_constants: u32,
    rings: u32,
    /// Of a draw, its vertex buffers; of a dispatch, its number of groups.
    work: u32,
}

impl Tables {
    fn new(memory: &mut Memory, step: &Step, first: Binary, vertices: Option<&Vertices>) -> Result<Self> {
        let count = step.bindings.iter().map(|binding| binding.set + 1).max().unwrap_or(0);
        let sets = (0..count).map(|set| memory.set(step.bindings.iter().filter(|binding| binding.set == set)));
        let sets = sets.collect::<Result<Vec<_>>>()?;
        let patches = vertices
            .and_then(|vertices| (vertices.range.end * vertices.instances.end).checked_div(vertices.patch_points));
        let work = match (&step.work, vertices) {
            (Work::Dispatch(groups), _) => memory.table(groups),
            (_, vertices) => {
                let attributes = (0..).zip(vertices.iter().flat_map(|vertices| &vertices.attributes));
                let bit = |binding, location| if first.has(DESCRIPTOR_PER_ATTRIBUTE) { location } else { binding };
                let used = attributes
                    .filter(|(binding, input)| first.get(VERTEX_DESCRIPTORS) >> bit(*binding, input.location) & 1 != 0);
                memory.vertex_buffers(used.map(|(_, attribute)| attribute))?
            }
        };
        let points = || vertices.map_or(1, |vertices| vertices.patch_points).max(first.get(CONTROL_POINTS));
        let patches_per_group = || first.get(PATCHES).min(Patches::GROUP_LANES / points());
        Ok(Self {
            set_table: memory.table(&sets),
            push_constants: memory.table(&spirv_words(&step.push_constants)),
            rings: memory.rings(patches.map_or(0, |patches| patches.div_ceil(patches_per_group()).into())),
            sets,
            work,
        })
    }

    /// All else that RADV passes is zero here: the first vertex and instance, the view, and the state of queries.
    fn user_data(&self, binary: Binary, shader: &Shader, step: &Step, is_first: bool) -> Vec<u32> {
        let is_merged = matches!(shader.stage, ShaderStage::Geometry | ShaderStage::Hull);
        let mut words = vec![0; if is_merged { MERGED_WORDS + 2 } else { shader.user_words() as usize }];
        let mut put = |place: std::ops::Range<usize>, values: &[u32]| {
            words[place].iter_mut().zip(values).for_each(|(word, &value)| *word = value);
        };
        if shader.stage != ShaderStage::Compute {
            let first = if is_merged { MERGED_WORDS } else { 0 };
            put(first..first + 2, &[self.rings, TABLES_HIGH]);
        }
        self.sets.iter().enumerate().for_each(|(set, &address)| put(binary.place_of_set(set), &[address]));
        put(binary.place_of(Argument::SET_TABLE), &[self.set_table]);
        put(binary.place_of(Argument::PUSH_CONSTANTS), &[self.push_constants]);
        let inline = u64::from(binary.get(INLINE_CONSTANTS_HIGH)) << 32 | u64::from(binary.get(INLINE_CONSTANTS_LOW));
        let constants =
            (0..64).zip(spirv_words(&step.push_constants)).filter(|(position, _)| inline >> position & 1 != 0);
        put(binary.place_of(Argument::INLINE_CONSTANTS), &constants.map(|(_, word)| word).collect::<Vec<_>>());

        match &step.work {
            Work::Dispatch(groups) => {
                let place = binary.place_of(Argument::GRID_SIZE);
                put(place.clone(), &if place.len() == 3 { *groups } else { [self.work, TABLES_HIGH, 0] });
            }
            Work::Draw(draw) => {
                if is_first {
                    put(binary.place_of(Argument::VERTEX_BUFFERS), &[self.work]);
                }
                // Front faces are counterclockwise, and what covers no sample is dropped, given 8 bits below a pixel.
                put(binary.place_of(Argument::CULLING), &[1 << 2 | 1 << 3 | (-8_i32 as u32) << 24]);
                let centre = draw.extent.map(|size| (size as f32 / 2.0).to_bits());
                put(binary.place_of(Argument::VIEWPORT), [centre; 2].as_flattened());
            }
        }
        words
    }
}
