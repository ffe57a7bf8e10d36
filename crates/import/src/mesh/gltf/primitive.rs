//! The triangles of one part of a mesh, as its morph weights and its skin shape it at rest.

use glam::{DAffine3, DMat4, DVec3};

use super::accessor::{Data, Items};
use super::document::{self, find};
use crate::mesh::MeshError;
use crate::mesh::weld::Welder;

pub struct Primitive<'d> {
    positions: Items<'d, 3>,
    indices: Option<Items<'d, 1>>,
    mode: Mode,
    /// The number of each morph target that moves points, and how it moves them.
    targets: Vec<(usize, Items<'d, 3>)>,
    /// Four joints for each point, and their weights.
    influences: Vec<(Items<'d, 4>, Items<'d, 4>)>,
}

enum Mode {
    List,
    Strip,
    Fan,
}

/// How a node shows a mesh.
pub struct Showing<'d> {
    pub transform: DAffine3,
    pub weights: &'d [f64],
    /// It takes the place of `transform`.
    pub skin: Option<&'d Skin<'d>>,
}

pub struct Skin<'d> {
    pub joints: &'d [usize],
    pub inverse_binds: Option<Items<'d, 16>>,
    /// The transforms of all nodes.
    pub worlds: &'d [DAffine3],
}

impl<'d> Primitive<'d> {
    /// There is none for points, lines or an empty list.
    pub fn open(
        data: &'d Data,
        written: &document::Primitive,
    ) -> Result<Option<Primitive<'d>>, MeshError> {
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
        let targets = written
            .targets
            .iter()
            .enumerate()
            .filter_map(|(at, target)| Some((at, *target.get("POSITION")?)));
        let set = |name: &str, set: usize| written.attributes.get(&format!("{name}_{set}"));
        let influences =
            (0..).map_while(|number| set("JOINTS", number).zip(set("WEIGHTS", number)));
        let primitive = Primitive {
            positions: data.items(positions)?,
            indices: written
                .indices
                .map(|indices| data.items(indices))
                .transpose()?,
            mode,
            targets: targets
                .map(|(at, moves)| Ok((at, data.items(moves)?)))
                .collect::<Result<_, MeshError>>()?,
            influences: influences
                .map(|(&joints, &weights)| Ok((data.items(joints)?, data.items(weights)?)))
                .collect::<Result<_, MeshError>>()?,
        };
        if matches!(primitive.mode, Mode::List) && !primitive.corners().is_multiple_of(3) {
            return Err(MeshError::damaged(format!(
                "{} corners do not make whole triangles",
                primitive.corners()
            )));
        }
        Ok((primitive.triangles() > 0).then_some(primitive))
    }

    fn corners(&self) -> usize {
        self.indices
            .as_ref()
            .map_or(self.positions.count, |indices| indices.count)
    }

    pub fn triangles(&self) -> usize {
        match self.mode {
            Mode::List => self.corners() / 3,
            Mode::Strip | Mode::Fan => self.corners().saturating_sub(2),
        }
    }

    pub fn add_to(&self, welder: &mut Welder, showing: &Showing) -> Result<(), MeshError> {
        let mirrors = showing.transform.matrix3.determinant() < 0.0;
        for at in 0..self.triangles() {
            let corners = match self.mode {
                Mode::List => [3 * at, 3 * at + 1, 3 * at + 2],
                Mode::Strip => [at, at + 1 + at % 2, at + 2 - at % 2],
                Mode::Fan => [at + 1, at + 2, 0],
            };
            let [a, b, c] = corners.map(|corner| self.point(corner, showing));
            welder.triangle(if mirrors { [a?, c?, b?] } else { [a?, b?, c?] })?;
        }
        Ok(())
    }

    fn point(&self, corner: usize, showing: &Showing) -> Result<DVec3, MeshError> {
        let index = match &self.indices {
            Some(indices) => whole(indices.get(corner)?[0])?,
            None => corner,
        };
        let mut point = DVec3::from(self.positions.get(index)?);
        for (target, moves) in &self.targets {
            if let Some(weight) = showing
                .weights
                .get(*target)
                .filter(|&&weight| weight != 0.0)
            {
                point += weight * DVec3::from(moves.get(index)?);
            }
        }
        let Some(skin) = showing.skin.filter(|_| !self.influences.is_empty()) else {
            return Ok(showing.transform.transform_point3(point));
        };
        let mut skinned = DVec3::ZERO;
        for (joints, weights) in &self.influences {
            for (joint, weight) in joints.get(index)?.into_iter().zip(weights.get(index)?) {
                if weight != 0.0 {
                    skinned += weight * skin.carry(whole(joint)?, point)?;
                }
            }
        }
        Ok(skinned)
    }
}

impl Skin<'_> {
    fn carry(&self, joint: usize, point: DVec3) -> Result<DVec3, MeshError> {
        let world = find(self.worlds, "node", *find(self.joints, "joint", joint)?)?;
        let bind = self
            .inverse_binds
            .as_ref()
            .map(|binds| binds.get(joint))
            .transpose()?;
        let bind = bind.map_or(DAffine3::IDENTITY, |bind| {
            DAffine3::from_mat4(DMat4::from_cols_array(&bind))
        });
        Ok(world.transform_point3(bind.transform_point3(point)))
    }
}

fn whole(index: f64) -> Result<usize, MeshError> {
    if index >= 0.0 && index.fract() == 0.0 {
        Ok(index as usize)
    } else {
        Err(MeshError::damaged(format!("{index} is no index")))
    }
}
