//! Concave and self-crossing polygons, filled by the even-odd rule.

use glam::{DVec3, Vec4};
use lyon_tessellation::geometry_builder::{BuffersBuilder, VertexBuffers};
use lyon_tessellation::math::point;
use lyon_tessellation::path::Polygon;
use lyon_tessellation::{FillOptions, FillTessellator, FillVertex, VertexSource};

use super::clip::INVALID;
use super::setup::{Setup, Triangles};
use super::vertex::Vertex;
use crate::command::PolygonMode;
use crate::error::ErrorCode::{InvalidOperation, OutOfMemory};
use crate::error::Result;

/// Edges may cross each other, so the work can grow with the square of this.
pub const MAX_VERTICES: usize = 512;
/// The polygon is scaled to this size, against which the tessellator's tolerance is nothing.
const SIZE: f64 = 1024.0;

/// Draws a polygon, given its object coordinates and its shaded vertices.
pub fn draw(
    outline: &[Vec4],
    vertices: &[Vertex],
    setup: &Setup,
    out: &mut impl Triangles,
) -> Result {
    OutOfMemory
        .unless(outline.len() <= MAX_VERTICES, "a concave polygon has at most 512 vertices")?;
    let points: Vec<_> = outline.iter().map(|p| p.truncate().as_dvec3() / f64::from(p.w)).collect();
    if vertices.iter().any(|vertex| vertex.code & INVALID != 0) {
        return Ok(());
    }

    // The widest triangle from the first vertex gives the plane, and the signed area the front.
    let offset = |index: usize| points[index] - points[0];
    let Some(far) = largest(points.len(), |index| offset(index).length_squared()) else {
        return Ok(());
    };
    let Some(wide) = largest(points.len(), |i| offset(far).cross(offset(i)).length_squared())
    else {
        return Ok(());
    };
    let normal = offset(far).cross(offset(wide));
    let area: DVec3 = (2..points.len()).map(|index| offset(index - 1).cross(offset(index))).sum();
    let first = &vertices[0];
    let side = match setup.face([first, &vertices[far], &vertices[wide]], area.dot(normal) < 0.0) {
        None => return Ok(()),
        Some((PolygonMode::Fill, side)) => side,
        Some(face) => {
            let edges = vertices.iter().zip(vertices.iter().cycle().skip(1));
            setup.outline(face, edges.map(|(a, b)| (a, b, a.boundary)), first, out);
            return Ok(());
        }
    };

    let (axis, scale) = (normal.abs().max_position(), SIZE / offset(far).length());
    let flatten = |index| {
        let offset = (offset(index) * scale).as_vec3();
        point(offset[(axis + 1) % 3], offset[(axis + 2) % 3])
    };
    let flat: Vec<_> = (0..points.len()).map(flatten).collect();
    let polygon = Polygon { points: &flat, closed: true };
    let mut mesh = VertexBuffers::<Vertex, u32>::new();
    // A vertex's W scales its clip coordinates, which shifts points along its edges.
    let corner = |corner: FillVertex| match corner.sources().next() {
        Some(VertexSource::Endpoint { id }) => vertices[id.to_usize()],
        Some(VertexSource::Edge { from, to, .. }) => {
            let [from, to] = [from, to].map(|id| id.to_usize());
            // The tessellator's own parameter is wrong where edges overlap.
            let edge = flat[to] - flat[from];
            let t = (corner.position() - flat[from]).dot(edge) / edge.square_length();
            let (a, b) = ((1.0 - t) / outline[from].w, t / outline[to].w);
            setup.projection.between(&vertices[from], &vertices[to], b / (a + b))
        }
        None => *first,
    };
    let options = FillOptions::even_odd().with_tolerance(1e-3);
    let builder = &mut BuffersBuilder::new(&mut mesh, corner);
    FillTessellator::new()
        .tessellate_with_ids(polygon.id_iter(), &polygon, None, &options, builder)
        .or(Err(InvalidOperation.because("the concave polygon cannot be tessellated")))?;
    for triangle in mesh.indices.as_chunks::<3>().0 {
        setup.fill(triangle.map(|index| &mesh.vertices[index as usize]), first, side, out);
    }
    Ok(())
}

/// The index with the largest measure, if every measure is finite and that one is not zero.
fn largest(count: usize, measure: impl Fn(usize) -> f64) -> Option<usize> {
    let best = (0..count).max_by(|&a, &b| measure(a).abs().total_cmp(&measure(b).abs()))?;
    measure(best).is_normal().then_some(best)
}
