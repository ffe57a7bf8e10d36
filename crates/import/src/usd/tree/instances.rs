//! Gives the node of a point instancer a child for each instance.

use diorama_ir::{Samples, Track};

use super::{Children, Inherited, NodeContent, PrimNode, TreeBuilder};
use crate::usd::attribute::Attributes;
use crate::usd::binding::MaterialBindings;
use crate::usd::instancer::{Instance, Instancer};
use crate::usd::schema::{MOTION, digest};
use crate::usd::{ReadError, color};

impl TreeBuilder {
    /// Adds the instances to an instancer's node. Gives their digest, if the prim has an exported one to compare it
    /// with.
    pub(super) fn add_instances(
        &mut self,
        node: &mut PrimNode,
        attributes: &Attributes,
        own: &Inherited,
        display_colors: &[[f64; 3]],
    ) -> Result<Option<String>, ReadError> {
        let instancer = Instancer::read(attributes)?;
        let prototypes = self.prototypes(attributes, own)?;
        let instances = instancer.instances(prototypes.len())?;
        let nodes = instances
            .into_iter()
            .filter_map(|instance| self.instance(instance, &prototypes, display_colors));
        node.children = Children::new(nodes.collect())?;
        if !attributes.has(MOTION) {
            return Ok(None);
        }
        instancer_digest(&instancer, &prototypes, node.display_color).map(Some)
    }

    /// The node of each prototype of an instancer. It has its material from the prims above itself, and its purpose
    /// from the instancer.
    fn prototypes(
        &mut self,
        instancer: &Attributes,
        own: &Inherited,
    ) -> Result<Vec<Option<PrimNode>>, ReadError> {
        let mut prototypes = Vec::new();
        for path in instancer.targets("prototypes")? {
            let prim = instancer.prim.stage().prim(&path);
            let parent = path.parent().filter(|_| prim.is_valid().unwrap_or(false));
            let missing = || {
                instancer.error(format!(
                    "has the prototype `{path}`, but there is no such prim"
                ))
            };
            let lineage = instancer.down_to(&parent.ok_or_else(missing)?)?;
            let mut from_parent = Inherited {
                space: self.space,
                is_drawn: own.is_drawn,
                bindings: MaterialBindings::default(),
            };
            for above in &lineage {
                from_parent.bindings = from_parent.bindings.with(above, &mut self.materials);
            }
            prototypes.push(self.node(lineage.last().ok_or_else(missing)?, prim, &from_parent)?);
        }
        Ok(prototypes)
    }

    /// The node of one instance. `colors` are the display colours of the instancer, which may have one for each
    /// instance.
    fn instance(
        &self,
        instance: Instance,
        prototypes: &[Option<PrimNode>],
        colors: &[[f64; 3]],
    ) -> Option<PrimNode> {
        let prototype = prototypes.get(instance.prototype)?.as_ref()?;
        let own_color = colors
            .get(instance.index)
            .and_then(|&color| color::mean(&[color]));
        Some(PrimNode {
            step: format!("[{}]", instance.key),
            track: self
                .space
                .converted(&instance.track, self.space)
                .around(&prototype.track)
                .into(),
            is_reset: false,
            is_shown: instance.is_shown.and(&prototype.is_shown),
            display_color: prototype.display_color.or(own_color),
            origin: None,
            ..prototype.clone()
        })
    }
}

/// The digest of all that an instancer shows. Its prototypes are exported as bare meshes that stand at their origins.
fn instancer_digest(
    instancer: &Instancer,
    prototypes: &[Option<PrimNode>],
    color: Option<[u8; 3]>,
) -> Result<String, ReadError> {
    let mut digest = instancer.digest()?;
    for prototype in prototypes.iter().flatten() {
        if let NodeContent::Ready(contents) = &prototype.content
            && contents.is_steady()
            && *prototype.track == Track::default()
            && prototype.is_shown == Samples::steady(true)
            && prototype.children.count == 0
            && prototype.parts.is_none()
            && let Some(color) = prototype.color.or(prototype.display_color).or(color)
        {
            digest.add_text(&digest::of_content(contents.first()));
            digest.add_text(&digest::of_color(color));
        } else {
            digest.add_text("changed");
        }
    }
    Ok(digest.text())
}
