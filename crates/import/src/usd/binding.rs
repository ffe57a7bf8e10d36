//! Which material is bound to a prim, by the rules of `UsdShadeMaterialBindingAPI` for the purpose `preview`.

use std::collections::HashMap;
use std::rc::Rc;

use openusd::sdf;
use openusd::usd::{self, Collection, MembershipQuery};

use super::attribute::Attributes;
use super::{Fault, color};

const PREFIX: &str = "material:binding";

/// The bindings of a prim and of those above it, from the outside in. Prims that have none are left out.
#[derive(Clone, Default)]
pub struct Bindings(Vec<Rc<[Binding]>>);

struct Binding {
    claim: Claim,
    /// The prims that it binds. Without any, it binds all from its own prim down.
    members: Option<MembershipQuery>,
}

/// All that matters of a binding once it applies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Claim {
    /// That of its material.
    color: Option<[u8; 3]>,
    /// Whether it is for previews, and so comes before any that is for all purposes.
    is_for_preview: bool,
    /// Whether it beats the bindings below it.
    is_strong: bool,
}

/// The colours of the materials that have been read.
#[derive(Default)]
pub struct Materials(HashMap<sdf::Path, Option<[u8; 3]>>);

impl Bindings {
    /// With those of the next prim down.
    pub fn with(&self, attributes: &Attributes, materials: &mut Materials) -> Bindings {
        let mut own = Vec::new();
        for name in attributes
            .names
            .iter()
            .filter(|name| name.starts_with(PREFIX))
        {
            own.extend(
                attributes.optional("a material", Binding::read(name, attributes, materials)),
            );
        }
        // On one prim, collections come first, in their order.
        own.sort_by_key(|binding| binding.members.is_none());
        let mut all = self.clone();
        all.0.extend((!own.is_empty()).then(|| own.into()));
        all
    }

    /// The colour of the material of the last prim, which is at `path`.
    pub fn color(&self, path: &sdf::Path) -> Option<[u8; 3]> {
        self.winner(path, true)
            .or_else(|| self.winner(path, false))?
            .color
    }

    /// The outermost strong binding, or else the innermost of all.
    fn winner(&self, path: &sdf::Path, is_for_preview: bool) -> Option<Claim> {
        let mut winner = None;
        for level in self.0.iter().rev() {
            let applies = |binding: &&Binding| {
                binding.claim.is_for_preview == is_for_preview
                    && binding
                        .members
                        .as_ref()
                        .is_none_or(|members| members.is_path_included(path))
            };
            let mut own = level.iter().filter(applies).map(|binding| binding.claim);
            if winner.is_none() || own.clone().any(|claim| claim.is_strong) {
                // A strong direct binding opens the way for any collection on the same prim.
                let direct = level
                    .iter()
                    .filter(applies)
                    .find(|binding| binding.members.is_none());
                let is_open =
                    winner.is_none() || direct.is_some_and(|binding| binding.claim.is_strong);
                winner = own.find(|claim| is_open || claim.is_strong);
            }
        }
        winner
    }

    /// What two instances must have in common to look alike. There is none if that depends on their paths.
    pub fn claims(&self) -> Option<Vec<Claim>> {
        let all = self.0.iter().flat_map(|level| level.iter());
        all.map(|binding| binding.members.is_none().then_some(binding.claim))
            .collect()
    }
}

impl Binding {
    /// There is none for another purpose, or for a relationship with no material.
    fn read(
        name: &str,
        attributes: &Attributes,
        materials: &mut Materials,
    ) -> Result<Option<Binding>, Fault> {
        let words: Vec<&str> = name.split(':').skip(2).collect();
        let (is_for_preview, is_collection) = match words[..] {
            [] => (false, false),
            ["preview"] => (true, false),
            ["collection", _] => (false, true),
            ["collection", "preview", _] => (true, true),
            _ => return Ok(None),
        };
        let (material, members) = match (is_collection, &attributes.targets(name)?[..]) {
            (false, [material]) => (material.clone(), None),
            (true, [collection, material]) => match members(collection, attributes)? {
                Some(members) => (material.clone(), Some(members)),
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        let strength = attributes.metadata_of(name, "bindMaterialAs")?;
        let is_strong =
            strength.as_ref().and_then(sdf::Value::as_str) == Some("strongerThanDescendants");
        let color = *materials.0.entry(material).or_insert_with_key(|material| {
            let material = attributes.of_path(material);
            attributes.optional(
                "a material",
                material.and_then(|material| color::of_material(&material)),
            )
        });
        Ok(Some(Binding {
            claim: Claim {
                color,
                is_for_preview,
                is_strong,
            },
            members,
        }))
    }
}

fn members(path: &sdf::Path, attributes: &Attributes) -> Result<Option<MembershipQuery>, Fault> {
    let Some((prim, name)) = usd::is_collection_api_path(path) else {
        return Ok(None);
    };
    let stage = attributes.prim.stage();
    let collection = Collection::new(prim, name);
    let members = collection
        .compute_membership_query(stage)
        .map_err(Fault::of_library)?;
    if members.is_empty()
        && collection
            .has_expression(stage)
            .map_err(Fault::of_library)?
    {
        return Err(attributes.fault("binds it to a collection by a pattern"));
    }
    Ok(Some(members))
}
