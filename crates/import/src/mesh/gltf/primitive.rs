//! The triangles of one part of a mesh, as its morph weights and its skin shape it at rest.

use glam::{DAffine3, DMat4, DVec3};

use super::accessor::{AccessorReader, LoadedDocument};
use super::document::{self, find};
use crate::mesh::MeshError;
use crate::mesh::weld::Welder;

/// A primitive that has triangles, with its accessors checked.
pub struct PrimitiveReader<'d> {
    positions: AccessorReader<'d, 3>,
    /// The point of each corner. Without it, the corners are the points in order.
    indices: Option<AccessorReader<'d, 1>>,
    mode: Mode,
    targets: Vec<MorphTarget<'d>>,
    influences: Vec<Influences<'d>>,
}

/// A morph target that moves points.
struct MorphTarget<'d> {
    /// The index of its weight.
    index: usize,
    displacements: AccessorReader<'d, 3>,
}

/// Four joints for each point, and their weights.
struct Influences<'d> {
    joints: AccessorReader<'d, 4>,
    weights: AccessorReader<'d, 4>,
}

/// How a run of corners makes triangles.
enum Mode {
    List,
    Strip,
    Fan,
}

/// The transform, the morph weights and the skin with which a node shows a mesh.
pub struct MeshPose<'d> {
    pub transform: DAffine3,
    pub weights: &'d [f64],
    /// The skin, which places the points in place of `transform`.
    pub skin: Option<&'d PosedSkin<'d>>,
}

/// A skin, with the transforms that its joints have.
pub struct PosedSkin<'d> {
    /// The node of each joint.
    joints: &'d [usize],
    /// The inverse bind matrix of each joint. Without any, they are the identity.
    inverse_binds: Option<AccessorReader<'d, 16>>,
    /// The transforms of all nodes.
    world_transforms: &'d [DAffine3],
}

impl<'d> PrimitiveReader<'d> {
    /// Checks the accessors of a primitive. Gives `None` for points, lines or an empty list.
    pub fn open(
        data: &'d LoadedDocument,
        written: &document::Primitive,
    ) -> Result<Option<PrimitiveReader<'d>>, MeshError> {
        let mode = match written.mode.unwrap_or(4) {
            0..=3 => return Ok(None),
            4 => Mode::List,
            5 => Mode::Strip,
            6 => Mode::Fan,
            mode => {
                return Err(MeshError::damaged(format!(
                    "{mode} is no mode of a primitive"
                )));
            }
        };
        let Some(&positions) = written.attributes.get("POSITION") else {
            return Ok(None);
        };
        let positions = data.accessor(positions)?;
        let indices = data.optional_accessor(written.indices)?;
        let mut targets = Vec::new();
        for (index, target) in written.targets.iter().enumerate() {
            if let Some(&displacements) = target.get("POSITION") {
                targets.push(MorphTarget {
                    index,
                    displacements: data.accessor(displacements)?,
                });
            }
        }
        let attribute = |name: &str, set: usize| written.attributes.get(&format!("{name}_{set}"));
        let sets = (0..).map_while(|set| attribute("JOINTS", set).zip(attribute("WEIGHTS", set)));
        let mut influences = Vec::new();
        for (&joints, &weights) in sets {
            influences.push(Influences {
                joints: data.accessor(joints)?,
                weights: data.accessor(weights)?,
            });
        }
        let primitive = PrimitiveReader {
            positions,
            indices,
            mode,
            targets,
            influences,
        };
        if matches!(primitive.mode, Mode::List) && !primitive.corner_count().is_multiple_of(3) {
            return Err(MeshError::damaged(format!(
                "{} corners do not make whole triangles",
                primitive.corner_count()
            )));
        }
        Ok((primitive.triangle_count() > 0).then_some(primitive))
    }

    fn corner_count(&self) -> usize {
        self.indices
            .as_ref()
            .map_or(self.positions.count, |indices| indices.count)
    }

    pub fn triangle_count(&self) -> usize {
        match self.mode {
            Mode::List => self.corner_count() / 3,
            Mode::Strip | Mode::Fan => self.corner_count().saturating_sub(2),
        }
    }

    /// Adds its triangles to a mesh. A transform that mirrors them also reverses their corners, so they still face out.
    pub fn add_to(&self, welder: &mut Welder, pose: &MeshPose) -> Result<(), MeshError> {
        let mirrors = pose.transform.matrix3.determinant() < 0.0;
        for at in 0..self.triangle_count() {
            let corners = match self.mode {
                Mode::List => [3 * at, 3 * at + 1, 3 * at + 2],
                Mode::Strip => [at, at + 1 + at % 2, at + 2 - at % 2],
                Mode::Fan => [at + 1, at + 2, 0],
            };
            let [a, b, c] = corners.map(|corner| self.point(corner, pose));
            welder.triangle(if mirrors { [a?, c?, b?] } else { [a?, b?, c?] })?;
        }
        Ok(())
    }

    /// Where a corner is in the world: morphed, and then transformed or moved by linear blend skinning.
    fn point(&self, corner: usize, pose: &MeshPose) -> Result<DVec3, MeshError> {
        let index = match &self.indices {
            Some(indices) => as_index(indices.get(corner)?[0])?,
            None => corner,
        };
        let mut point = DVec3::from(self.positions.get(index)?);
        for target in &self.targets {
            let weight = pose.weights.get(target.index).copied().unwrap_or(0.0);
            if weight != 0.0 {
                point += weight * DVec3::from(target.displacements.get(index)?);
            }
        }
        let Some(skin) = pose.skin.filter(|_| !self.influences.is_empty()) else {
            return Ok(pose.transform.transform_point3(point));
        };
        let mut skinned = DVec3::ZERO;
        for Influences { joints, weights } in &self.influences {
            for (joint, weight) in joints.get(index)?.into_iter().zip(weights.get(index)?) {
                if weight != 0.0 {
                    skinned += weight * skin.follow_joint(as_index(joint)?, point)?;
                }
            }
        }
        Ok(skinned)
    }
}

impl<'d> PosedSkin<'d> {
    pub fn open(
        data: &'d LoadedDocument,
        index: usize,
        world_transforms: &'d [DAffine3],
    ) -> Result<PosedSkin<'d>, MeshError> {
        let skin = find(&data.document.skins, "skin", index)?;
        Ok(PosedSkin {
            joints: &skin.joints,
            inverse_binds: data.optional_accessor(skin.inverse_bind_matrices)?,
            world_transforms,
        })
    }

    /// Where a point of the mesh is in the world if it follows one joint alone.
    fn follow_joint(&self, joint: usize, point: DVec3) -> Result<DVec3, MeshError> {
        let node = *find(self.joints, "joint", joint)?;
        let world = find(self.world_transforms, "node", node)?;
        let inverse_bind = match &self.inverse_binds {
            Some(binds) => DAffine3::from_mat4(DMat4::from_cols_array(&binds.get(joint)?)),
            None => DAffine3::IDENTITY,
        };
        Ok(world.transform_point3(inverse_bind.transform_point3(point)))
    }
}

/// A number from an accessor as an index.
fn as_index(index: f64) -> Result<usize, MeshError> {
    if index >= 0.0 && index.fract() == 0.0 {
        Ok(index as usize)
    } else {
        Err(MeshError::damaged(format!("{index} is no index")))
    }
}
