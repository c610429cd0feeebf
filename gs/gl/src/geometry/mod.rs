//! What VU1 does on the console: vertices in, triangles on the GS's grid out.

pub mod assembly;
mod clip;
mod concave;
pub mod lighting;
pub mod matrix;
pub mod setup;
mod subdivide;
pub mod transform;
pub mod vertex;
