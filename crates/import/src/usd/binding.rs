//! Finds the material that is bound to a prim, by the rules of `UsdShadeMaterialBindingAPI` for the purpose `preview`.

use std::collections::HashMap;
use std::rc::Rc;

use openusd::sdf;
use openusd::usd::{self, Collection, MembershipQuery};

use super::attribute::Attributes;
use super::{ReadError, color};

/// The start of the name of each relationship that binds a material.
const PREFIX: &str = "material:binding";

/// The bindings of a prim and of those above it, from the outside in. Prims that have none are left out.
#[derive(Clone, Default)]
pub struct MaterialBindings(Vec<Rc<[Binding]>>);

/// One relationship that binds a material, directly or to a collection.
struct Binding {
    effect: BindingEffect,
    /// The prims that it binds. Without any, it binds all from its own prim down.
    members: Option<MembershipQuery>,
}

/// All that matters of a binding once it applies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BindingEffect {
    /// The colour of its material.
    color: Option<[u8; 3]>,
    purpose: Purpose,
    /// Whether it beats the bindings below it.
    is_strong: bool,
}

/// What a binding is for. One for previews comes before any that is for all purposes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Purpose {
    Preview,
    All,
}

/// The colours of the materials that have been read.
#[derive(Default)]
pub struct MaterialColors(HashMap<sdf::Path, Option<[u8; 3]>>);

impl MaterialBindings {
    /// These bindings, and those of the next prim down.
    pub fn with(
        &self,
        attributes: &Attributes,
        materials: &mut MaterialColors,
    ) -> MaterialBindings {
        let mut own = Vec::new();
        let names = attributes.names.iter();
        for name in names.filter(|name| name.starts_with(PREFIX)) {
            let binding = Binding::read(name, attributes, materials);
            own.extend(attributes.optional("a material", binding));
        }
        // On one prim, collections come first, in their order.
        own.sort_by_key(|binding| binding.members.is_none());
        let mut all = self.clone();
        if !own.is_empty() {
            all.0.push(own.into());
        }
        all
    }

    /// The colour of the material of the last prim, which is at `path`.
    pub fn color(&self, path: &sdf::Path) -> Option<[u8; 3]> {
        self.winner(path, Purpose::Preview)
            .or_else(|| self.winner(path, Purpose::All))?
            .color
    }

    /// The outermost strong binding, or else the innermost of all.
    fn winner(&self, path: &sdf::Path, purpose: Purpose) -> Option<BindingEffect> {
        let mut winner = None;
        for level in self.0.iter().rev() {
            let applies = |binding: &&Binding| {
                binding.effect.purpose == purpose
                    && binding
                        .members
                        .as_ref()
                        .is_none_or(|members| members.is_path_included(path))
            };
            let mut own = level.iter().filter(applies).map(|binding| binding.effect);
            if winner.is_none() || own.clone().any(|effect| effect.is_strong) {
                // A strong direct binding opens the way for any collection on the same prim.
                let direct = level
                    .iter()
                    .filter(applies)
                    .find(|binding| binding.members.is_none());
                let is_open =
                    winner.is_none() || direct.is_some_and(|binding| binding.effect.is_strong);
                winner = own.find(|effect| is_open || effect.is_strong);
            }
        }
        winner
    }

    /// What two instances must have in common to look alike. Gives `None` if that depends on their paths.
    pub fn effects(&self) -> Option<Vec<BindingEffect>> {
        let all = self.0.iter().flat_map(|level| level.iter());
        all.map(|binding| binding.members.is_none().then_some(binding.effect))
            .collect()
    }
}

impl Binding {
    /// The binding in the relationship `name`. Gives `None` for another purpose, or if it has no material.
    fn read(
        name: &str,
        attributes: &Attributes,
        materials: &mut MaterialColors,
    ) -> Result<Option<Binding>, ReadError> {
        let words: Vec<&str> = name.split(':').skip(2).collect();
        let (purpose, is_collection) = match words[..] {
            [] => (Purpose::All, false),
            ["preview"] => (Purpose::Preview, false),
            ["collection", _] => (Purpose::All, true),
            ["collection", "preview", _] => (Purpose::Preview, true),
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
            effect: BindingEffect {
                color,
                purpose,
                is_strong,
            },
            members,
        }))
    }
}

/// The prims in the collection at `path`, if that is the path of a collection.
fn members(
    path: &sdf::Path,
    attributes: &Attributes,
) -> Result<Option<MembershipQuery>, ReadError> {
    let Some((prim, name)) = usd::is_collection_api_path(path) else {
        return Ok(None);
    };
    let stage = attributes.prim.stage();
    let collection = Collection::new(prim, name);
    let members = collection
        .compute_membership_query(stage)
        .map_err(ReadError::from_openusd)?;
    if members.is_empty()
        && collection
            .has_expression(stage)
            .map_err(ReadError::from_openusd)?
    {
        return Err(attributes.error("binds it to a collection by a pattern"));
    }
    Ok(Some(members))
}
