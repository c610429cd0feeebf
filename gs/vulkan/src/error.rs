//! Everything that can go wrong, in words that name the cause.

use ash::vk;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("no Vulkan driver is available: {0}")]
    NoVulkan(String),
    #[error("no Vulkan device matches {wanted:?}; the devices are {found:?}")]
    NoSuchDevice { wanted: String, found: Vec<String> },
    #[error("{device} cannot run Tessera: it lacks {missing}")]
    Unsuitable { device: String, missing: String },
    #[error("TESSERA_VALIDATE is set, but the Vulkan validation layer is not installed")]
    NoValidationLayer,
    #[error("out of GPU memory for {0}")]
    OutOfMemory(&'static str),
    /// Nothing more can be drawn; the renderer and its device can only be dropped.
    #[error("the GPU device was lost")]
    DeviceLost,
    #[error("there is no picture before the first vsync")]
    NoFrame,
    #[error(transparent)]
    State(#[from] tessera_model::StateError),
    #[error("Vulkan failed on {what} with {result:?}")]
    Vulkan { what: &'static str, result: vk::Result },
}

/// Names the resource that a Vulkan call was for.
pub(crate) trait Context<T> {
    fn context(self, what: &'static str) -> Result<T>;
}

impl<T> Context<T> for ash::prelude::VkResult<T> {
    fn context(self, what: &'static str) -> Result<T> {
        self.map_err(|result| match result {
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY => {
                Error::OutOfMemory(what)
            }
            vk::Result::ERROR_DEVICE_LOST => Error::DeviceLost,
            result => Error::Vulkan { what, result },
        })
    }
}
