//! Runs what the lowering and the writer produce on a Vulkan device, under the validation layer.

mod device;
mod floats;
mod images;
mod programs;
mod scenes;
mod shaders;

use std::sync::LazyLock;

use shaderlift_ir::Module;
use shaderlift_spirv::Writer;
use shaderlift_target::{Dispatch, Faults, GuestBuffer, Profile};
use shaderlift_vulkan::{Device, Error, Options};

static DEVICE: LazyLock<Device> =
    LazyLock::new(|| Device::open_with(Options { validate: true }).expect("run the tests with `cargo xtask test`"));

/// Writes a lowered module for `profile`, and runs it.
fn run(device: &Device, module: &Module, profile: &Profile, dispatch: &mut Dispatch) -> Result<Faults, Error> {
    let mut writer = Writer::default();
    let (spirv, requirements) = writer.write(module, "main", profile).unwrap();
    assert_eq!(requirements.check(profile), Ok(()));
    device.run(spirv, "main", &requirements, dispatch)
}

/// A dispatch along x with one buffer, at binding 2.
fn dispatch_over(groups: u32, bytes: Vec<u8>) -> Dispatch {
    let buffers = vec![GuestBuffer { binding: Some(2), address: 0x1_0000, bytes }];
    Dispatch { groups: [groups, 1, 1], specialization: Vec::new(), buffers }
}
