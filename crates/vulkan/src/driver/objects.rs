//! Owns the Vulkan objects of one run.

use std::cell::RefCell;

use ash::prelude::VkResult;
use ash::vk::{self, MemoryPropertyFlags};

use super::{Logical, failed};
use crate::Error;

type Destructor<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>);
type Cleanup = Box<dyn FnOnce(&ash::Device)>;

/// When it is dropped, it destroys what was made through it, the newest first.
pub struct Objects<'a> {
    pub logical: &'a Logical,
    pub device: &'a ash::Device,
    destructors: RefCell<Vec<Cleanup>>,
}

impl<'a> Objects<'a> {
    pub fn new(logical: &'a Logical) -> Self {
        Self { logical, device: &logical.raw, destructors: RefCell::default() }
    }

    /// Takes over what `call` has created.
    pub fn own<T: Copy + 'static>(
        &self,
        call: &'static str,
        created: VkResult<T>,
        destroy: Destructor<T>,
    ) -> Result<T, Error> {
        let handle = created.map_err(failed(call))?;
        self.destructors.borrow_mut().push(Box::new(move |device| unsafe { destroy(device, handle, None) }));
        Ok(handle)
    }

    pub fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        [required, preferred]: [MemoryPropertyFlags; 2],
        flags: vk::MemoryAllocateFlags,
    ) -> Result<vk::DeviceMemory, Error> {
        let (index, _) = (0..)
            .zip(self.logical.memory.memory_types_as_slice())
            .filter(|(index, kind)| needs.memory_type_bits >> index & 1 != 0 && kind.property_flags.contains(required))
            .min_by_key(|(_, kind)| !kind.property_flags.contains(preferred))
            .ok_or_else(|| failed("vkAllocateMemory")(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY))?;
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(flags);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(index)
            .push_next(&mut flags);
        self.own("vkAllocateMemory", unsafe { self.device.allocate_memory(&info, None) }, ash::Device::free_memory)
    }
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        self.destructors.take().into_iter().rev().for_each(|destroy| destroy(self.device));
    }
}
