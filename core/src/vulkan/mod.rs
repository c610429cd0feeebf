//! The frontend's Vulkan context: asking for one, borrowing its device, and handing it images.

pub mod abi;
mod negotiation;

use std::path::PathBuf;
use std::ptr;
use std::sync::Arc;

use ash::vk;
use libretro_rs::sys;
use tessera_vulkan::{Borrowed, Device, Frame, QueueLock, Requirements};

use crate::frontend::{environment, query};

/// Asks for a context that calls `reset` when it is ready and `destroy` before it goes.
pub fn request(reset: extern "C" fn(), destroy: extern "C" fn()) -> bool {
    let mut hardware = sys::retro_hw_render_callback {
        context_type: sys::retro_hw_context_type_RETRO_HW_CONTEXT_VULKAN,
        context_reset: Some(reset),
        context_destroy: Some(destroy),
        get_current_framebuffer: None,
        get_proc_address: None,
        depth: false,
        stencil: false,
        bottom_left_origin: false,
        version_major: Requirements::API_VERSION,
        version_minor: 0,
        // A cached context skips both callbacks while its interface moves.
        cache_context: false,
        debug_context: false,
    };
    let header = abi::InterfaceHeader { interface_type: abi::INTERFACE_VULKAN, version: 0 };
    // SAFETY: each command gets the type that `libretro.h` names. The negotiation interface is
    // static, and the frontend only reads it.
    unsafe {
        if !environment(sys::RETRO_ENVIRONMENT_SET_HW_RENDER, &raw mut hardware) {
            return false;
        }
        let version =
            query(abi::GET_NEGOTIATION_INTERFACE_SUPPORT, header).map_or(1, |h| h.version);
        let command = sys::RETRO_ENVIRONMENT_SET_HW_RENDER_CONTEXT_NEGOTIATION_INTERFACE;
        environment(command, ptr::from_ref(negotiation::interface(version)).cast_mut());
    }
    true
}

/// The frontend's side of a context. It is valid until that context is destroyed.
#[derive(Clone, Copy)]
struct Interface(abi::RenderInterface);

// SAFETY: `libretro_vulkan.h` lets any thread use the handles and lock the queue.
unsafe impl Send for Interface {}
// SAFETY: as above.
unsafe impl Sync for Interface {}

impl QueueLock for Interface {
    fn lock(&self) {
        // SAFETY: the device that holds this lock is dropped before the context is destroyed.
        unsafe { (self.0.lock_queue)(self.0.handle) }
    }

    fn unlock(&self) {
        // SAFETY: as above.
        unsafe { (self.0.unlock_queue)(self.0.handle) }
    }
}

/// A live context. It, and every device borrowed from it, is dropped before the frontend destroys
/// the context, or else forgotten.
pub struct Context {
    interface: Interface,
    /// The frontend keeps only the address.
    image: Option<Box<abi::Image>>,
}

impl Context {
    /// The context that the frontend has just reset.
    pub fn fetch() -> Option<Self> {
        let command = sys::RETRO_ENVIRONMENT_GET_HW_RENDER_INTERFACE;
        // SAFETY: the command yields a pointer to a header, which says what follows it.
        unsafe {
            let header = query(command, ptr::null::<abi::InterfaceHeader>())?;
            let &abi::InterfaceHeader { interface_type, version } = header.as_ref()?;
            (interface_type == abi::INTERFACE_VULKAN && version >= abi::RENDER_INTERFACE_VERSION)
                .then(|| Self { interface: Interface(*header.cast()), image: None })
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        let identity = |context: &Self| (context.interface.0.handle, context.interface.0.device);
        identity(self) == identity(other)
    }

    pub fn device(&self, pipeline_cache: Option<PathBuf>) -> tessera_vulkan::Result<Arc<Device>> {
        let host = self.interface.0;
        // SAFETY: the handles are the frontend's, whose device came from `negotiation`, and it
        // locks its queue. This type's own rule covers their lifetime.
        unsafe {
            Device::borrow(Borrowed {
                get_instance_proc_addr: host.get_instance_proc_addr,
                instance: host.instance,
                physical_device: host.gpu,
                device: host.device,
                queue: host.queue,
                family: host.queue_family,
                lock: Some(Box::new(self.interface)),
                floor: false,
                pipeline_cache,
            })
        }
    }

    pub fn has_image(&self) -> bool {
        self.image.is_some()
    }

    /// Gives the frontend a frame, which must live until it is replaced or withdrawn.
    pub fn hand_over(&mut self, frame: &Frame) {
        let create_info = frame.view_info();
        **self.image.get_or_insert_default() =
            abi::Image { view: frame.view, layout: frame.layout, create_info };
        self.set_image();
    }

    /// Makes the frontend forget the last frame.
    pub fn withdraw(&mut self) {
        if let Some(_alive_until_replaced) = self.image.take() {
            self.set_image();
        }
    }

    fn set_image(&self) {
        let host = self.interface.0;
        let image = self.image.as_deref().map_or(ptr::null(), ptr::from_ref);
        // SAFETY: the context is live, and the box outlives its use. The renderer's barrier orders
        // the frame on the shared queue, so there is no semaphore and no change of owner.
        unsafe { (host.set_image)(host.handle, image, 0, ptr::null(), vk::QUEUE_FAMILY_IGNORED) }
    }
}
