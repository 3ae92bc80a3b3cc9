//! Does the runtime's part of a launch: lays out guest memory, and fills in the arguments and the dispatch packet.

use shaderlift_target::host::{GROUP_SIZE_IDS, PAGE_BYTES, SHARED_WORDS_ID};
use shaderlift_target::{Dispatch, GuestBuffer};

use crate::layout::*;
use crate::object::Hidden;
use crate::{CodeObject, Error, Kernel, LaunchError, ParameterKind, libclc};

/// The shape of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The number of groups along each axis.
    pub groups: [u32; 3],
    /// The number of lanes in a group along each axis.
    pub group_size: [u32; 3],
    /// What OpenCL adds to each global id.
    pub global_offset: [u64; 3],
    /// The number of axes that the kernel is told it has, from 1 to 3.
    pub dimensions: u32,
    /// Where the kernel looks for its hidden arguments. If this is not given and its code does not show, that is an error.
    pub hidden_layout: Option<HiddenLayout>,
}

/// Where the library that a kernel was linked with looks for the hidden arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HiddenLayout {
    /// Where the metadata says, as AMD's libraries do.
    Declared,
    /// As libclc does: the first four words are the number of dimensions and the global offsets.
    Libclc,
}

/// What a caller gives for one of a kernel's arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// A buffer with these first contents.
    Buffer(Vec<u8>),
    /// A null pointer in place of a buffer.
    Null,
    /// Plain bytes.
    Value(Vec<u8>),
    /// This many bytes of shared memory.
    Local(u32),
}

impl Argument {
    fn kind(&self) -> ParameterKind {
        match self {
            Self::Buffer(_) | Self::Null => ParameterKind::Buffer,
            Self::Value(_) => ParameterKind::Value,
            Self::Local(_) => ParameterKind::Local,
        }
    }
}

impl CodeObject {
    /// Prepares a run of `kernel`. The result's buffers start with the [`Argument::Buffer`]s, in order.
    pub fn dispatch(&self, kernel: &Kernel, launch: &Launch, arguments: Vec<Argument>) -> Result<Dispatch, Error> {
        check_shape(kernel, launch)?;
        check_arguments(kernel, &arguments)?;

        let mut block = vec![0; kernel.arguments_bytes as usize];
        let (mut buffers, mut nulls) = (Vec::new(), Vec::new());
        let (mut address, mut shared_bytes) = (BUFFERS_ADDRESS, u64::from(kernel.shared_bytes));
        for (parameter, argument) in kernel.arguments().iter().zip(arguments) {
            let slot = &mut block[parameter.offset as usize..][..parameter.size as usize];
            let binding = Some(FIRST_POINTER_BINDING + (buffers.len() + nulls.len()) as u32);
            let (list, bytes) = match argument {
                Argument::Value(bytes) => {
                    slot.copy_from_slice(&bytes);
                    continue;
                }
                Argument::Local(bytes) => {
                    let start = shared_bytes.next_multiple_of(parameter.alignment.into());
                    put(slot, start);
                    shared_bytes = start + u64::from(bytes);
                    continue;
                }
                Argument::Buffer(bytes) => {
                    put(slot, address);
                    (&mut buffers, bytes)
                }
                // The module names its binding all the same.
                Argument::Null => (&mut nulls, Vec::new()),
            };
            let buffer = GuestBuffer { binding, address, bytes };
            address += buffer.mapped_bytes() as u64 + PAGE_BYTES;
            list.push(buffer);
        }
        check_size("buffers", address - BUFFERS_ADDRESS, BUFFERS_END - BUFFERS_ADDRESS)?;
        check_size("local memory", shared_bytes, MAX_SHARED_BYTES.into())?;

        let shared_bytes = shared_bytes as u32;
        write_packet(&mut block, kernel, launch, shared_bytes);
        write_hidden(&mut block, kernel, launch, shared_bytes);
        if let Some(start) = libclc::hidden_words(self, kernel, launch.hidden_layout)? {
            let words = [launch.dimensions.into()].into_iter().chain(launch.global_offset);
            block[start..].chunks_exact_mut(4).zip(words).for_each(|(field, word): (_, u64)| put(field, word));
        }
        let bound = |binding, address, bytes| GuestBuffer { binding: Some(binding), address, bytes };
        buffers.append(&mut nulls);
        buffers.extend([
            bound(ARGUMENTS_BINDING, ARGUMENTS_ADDRESS, block),
            bound(IMAGE_BINDING, IMAGE_ADDRESS, self.image.bytes.clone()),
            bound(kernel.gds_binding(), GDS_ADDRESS, vec![0; GDS_BUFFER_BYTES as usize]),
        ]);

        let mut specialization: Vec<_> = GROUP_SIZE_IDS.into_iter().zip(launch.group_size).collect();
        specialization.push((SHARED_WORDS_ID, shared_bytes.div_ceil(4).max(1)));
        Ok(Dispatch { groups: launch.groups, specialization, buffers })
    }
}

fn check_size(what: &'static str, bytes: u64, limit: u64) -> Result<(), LaunchError> {
    if bytes > limit { Err(LaunchError::TooLarge { what, bytes, limit }) } else { Ok(()) }
}

fn check_shape(kernel: &Kernel, launch: &Launch) -> Result<(), LaunchError> {
    let given = launch.group_size;
    if let Some(required) = kernel.required_group_size().filter(|&required| required != given) {
        Err(LaunchError::RequiredGroupSize { required, given })
    } else if !kernel.takes_group_size(given) {
        Err(LaunchError::GroupSize { given, limit: kernel.max_group_lanes })
    } else if launch.groups.iter().zip(given).any(|(groups, size)| groups.checked_mul(size).is_none()) {
        Err(LaunchError::GridSize)
    } else if !(1..=3).contains(&launch.dimensions) {
        Err(LaunchError::Dimensions(launch.dimensions))
    } else {
        Ok(())
    }
}

fn check_arguments(kernel: &Kernel, arguments: &[Argument]) -> Result<(), LaunchError> {
    let (expected, given) = (kernel.arguments().len(), arguments.len());
    if expected != given {
        return Err(LaunchError::ArgumentCount { kernel: kernel.name().into(), expected, given });
    }
    for (number, (parameter, argument)) in (1..).zip(kernel.arguments().iter().zip(arguments)) {
        if argument.kind() != parameter.kind {
            return Err(LaunchError::ArgumentKind { number, expected: parameter.kind, given: argument.kind() });
        }
        if let Argument::Value(bytes) = argument
            && bytes.len() != parameter.size as usize
        {
            return Err(LaunchError::ArgumentSize { number, expected: parameter.size, given: bytes.len() });
        }
    }
    Ok(())
}

/// Fills a field of up to 8 bytes.
fn put(field: &mut [u8], number: impl Into<u64>) {
    field.copy_from_slice(&number.into().to_le_bytes()[..field.len()]);
}

/// Writes the HSA kernel dispatch packet.
fn write_packet(packet: &mut [u8], kernel: &Kernel, launch: &Launch, shared_bytes: u32) {
    const KERNEL_DISPATCH: u32 = 2;
    put(&mut packet[0..2], KERNEL_DISPATCH);
    put(&mut packet[2..4], launch.dimensions);
    for (axis, (groups, size)) in launch.groups.into_iter().zip(launch.group_size).enumerate() {
        put(&mut packet[4 + 2 * axis..][..2], size);
        put(&mut packet[12 + 4 * axis..][..4], groups * size);
    }
    put(&mut packet[24..28], kernel.private_bytes);
    put(&mut packet[28..32], shared_bytes);
    put(&mut packet[40..48], ARGUMENTS_ADDRESS + u64::from(KERNARG_OFFSET));
}

fn write_hidden(block: &mut [u8], kernel: &Kernel, launch: &Launch, shared_bytes: u32) {
    for (hidden, place) in &kernel.hidden {
        let number = match *hidden {
            Hidden::GlobalOffset(axis) => launch.global_offset[axis],
            Hidden::Groups(axis) => launch.groups[axis].into(),
            Hidden::GroupSize(axis) => launch.group_size[axis].into(),
            Hidden::Dimensions => launch.dimensions.into(),
            Hidden::DynamicSharedBytes => (shared_bytes - kernel.shared_bytes).into(),
            Hidden::SharedAperture => SHARED_APERTURE.into(),
            Hidden::PrivateAperture => PRIVATE_APERTURE.into(),
        };
        put(&mut block[place.clone()], number);
    }
}
