//! Families: members such as `s[2]["a"]`, kept in a tree by their keys. A name without indices is a
//! family whose root is its only member.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use diorama_base::diagnostic::{Code, Diagnostic};
use diorama_base::source::Span;
use diorama_ir as ir;
use diorama_syntax::tree::ItemKind;

use super::Evaluator;
use super::builtin::index_of_positions;
use super::diagnostics::ErrorReported;
use super::entity::EntityId;
use super::expand::NamespaceId;
use super::resolve::{DeclarationId, Meaning, declared_twice};
use super::types::Type;
use super::value::{Form, Value};

/// The value of one index of a member.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FamilyKey {
    Number(i64),
    Text(Arc<str>),
}

impl fmt::Display for FamilyKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            FamilyKey::Number(number) => write!(f, "{number}"),
            FamilyKey::Text(text) => {
                write!(f, "\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
            }
        }
    }
}

impl FamilyKey {
    fn to_value(&self) -> ir::Value {
        match self {
            FamilyKey::Number(number) => ir::Value::Number(*number as f64),
            FamilyKey::Text(text) => ir::Value::Text(text.clone()),
        }
    }
}

/// The index of a [`Branch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BranchId(usize);

/// A node in the tree of a family: either one member, or the branches for the next index.
#[derive(Default)]
pub struct Branch {
    member: Option<EntityId>,
    /// What lies below it. Most branches are members, which have nothing there.
    below: Option<Box<Below>>,
}

/// What a branch has for the next index.
#[derive(Default)]
struct Below {
    children: BTreeMap<FamilyKey, BranchId>,
    /// The list of all members, once that has been asked for.
    listed: Option<Value>,
    /// The tables that have been built for keys that only the run can tell.
    choices: Vec<MemberTable>,
}

impl Branch {
    fn children(&self) -> &BTreeMap<FamilyKey, BranchId> {
        static NONE: BTreeMap<FamilyKey, BranchId> = BTreeMap::new();
        self.below.as_ref().map_or(&NONE, |below| &below.children)
    }

    fn below(&mut self) -> &mut Below {
        self.below.get_or_insert_default()
    }
}

/// The members below a branch, for a formula to pick from.
#[derive(Clone)]
struct MemberTable {
    /// How many keys were offered. The index may take fewer.
    offered: usize,
    /// The position in `members` for each row of keys.
    index: Arc<ir::Index>,
    members: Value,
}

/// A family, or the part of it that some first indices pick.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    pub branch: BranchId,
    pub namespace: NamespaceId,
    pub declaration: DeclarationId,
}

impl<'a> Evaluator<'a> {
    pub(super) fn new_branch(&mut self) -> BranchId {
        self.branches.push(Branch::default());
        BranchId(self.branches.len() - 1)
    }

    /// The key that an index stands for, which must be known before the run.
    pub(super) fn key(&mut self, value: &Value, span: Span) -> Result<FamilyKey, ErrorReported> {
        if value.ty == Type::NUMBER
            && let Some(number) = value.as_number()
            && number == f64::from(number as i32)
        {
            return Ok(FamilyKey::Number(number as i64));
        }
        match self.require_known(value, "an index", span)? {
            ir::Value::Text(text) => Ok(FamilyKey::Text(text)),
            _ if value.ty.fits(&Type::NUMBER) => self
                .require_whole(value, "an index", span)
                .map(FamilyKey::Number),
            _ => Err(self.mismatch("an index", "a whole number or a text", &value.ty, span)),
        }
    }

    /// Puts a member into its family, unless another has its keys.
    pub(super) fn add_member(
        &mut self,
        root: BranchId,
        keys: Vec<FamilyKey>,
        entity: EntityId,
    ) -> Result<(), ErrorReported> {
        let mut branch = root;
        for key in keys {
            if self.branches[branch.0].member.is_some() {
                return Err(self.report_clash(branch, entity));
            }
            let unused = BranchId(self.branches.len());
            branch = *self.branches[branch.0]
                .below()
                .children
                .entry(key)
                .or_insert(unused);
            if branch == unused {
                self.new_branch();
            }
        }
        let leaf = &mut self.branches[branch.0];
        if leaf.member.is_some() || !leaf.children().is_empty() {
            return Err(self.report_clash(branch, entity));
        }
        leaf.member = Some(entity);
        Ok(())
    }

    /// Reports that a new member collides with what is at or below a branch.
    fn report_clash(&mut self, branch: BranchId, entity: EntityId) -> ErrorReported {
        let mut other = &self.branches[branch.0];
        while let Some(child) = other.children().values().next() {
            other = &self.branches[child.0];
        }
        let new = self.entity(entity);
        let old = self.entity(other.member.unwrap_or(entity));
        let diagnostic = if new.name != old.name {
            Diagnostic::error(
                Code::Repeated,
                format!(
                    "`{}` and `{}` differ in their number of indices",
                    new.name, old.name
                ),
            )
            .label(new.span, "")
            .label(old.span, "")
            .help("give all members of a family as many indices, or rename one")
        } else if new.span == old.span && matches!(new.item.kind, ItemKind::Report(_)) {
            Diagnostic::error(
                Code::Repeated,
                format!("the loop declares `{}` more than once", new.name),
            )
            .label(new.span, "")
            .help("report one list instead, as in `[x.done for x in sinks]`")
        } else if new.span == old.span {
            Diagnostic::error(
                Code::Repeated,
                format!("the loop declares `{}` more than once", new.name),
            )
            .label(new.span, "")
            .help(format!(
                "give each its own index, as in `{}[i]`",
                self.sources.snippet(new.span)
            ))
        } else {
            declared_twice(&new.name, new.span.max(old.span), new.span.min(old.span))
        };
        self.report(diagnostic)
    }

    /// Expands the items that declare members of a family. It fails if some members may be missing.
    fn complete(&mut self, family: Family, span: Span) -> Result<(), ErrorReported> {
        let Meaning::Member { items } = &self.resolution.declaration(family.declaration).meaning
        else {
            return Err(ErrorReported);
        };
        let mut outcome = Ok(());
        for &item in items {
            outcome = self.demand(family.namespace, item, span).and(outcome);
        }
        outcome
    }

    /// The part of a family under a key.
    pub(super) fn descend(
        &mut self,
        family: Family,
        key: &FamilyKey,
        span: Span,
    ) -> Result<Family, ErrorReported> {
        let find = |this: &Self| {
            this.branches[family.branch.0]
                .children()
                .get(key)
                .map(|&branch| Family { branch, ..family })
        };
        let found = self.expand_until(family, span, find)?;
        found.ok_or_else(|| self.report_missing_key(family, key, span))
    }

    /// Expands no more of the family's items than it takes to find something.
    fn expand_until<T>(
        &mut self,
        family: Family,
        span: Span,
        find: impl Fn(&Self) -> Option<T>,
    ) -> Result<Option<T>, ErrorReported> {
        if let Some(found) = find(self) {
            return Ok(Some(found));
        }
        if let Meaning::Member { items } = &self.resolution.declaration(family.declaration).meaning
        {
            for &item in items {
                if self.expand_waiting(family.namespace, item)
                    && let Some(found) = find(self)
                {
                    return Ok(Some(found));
                }
            }
        }
        self.complete(family, span).map(|()| None)
    }

    /// The member, if this is one and not a family of several.
    pub(super) fn sole_member(
        &mut self,
        family: Family,
        span: Span,
    ) -> Result<Option<EntityId>, ErrorReported> {
        let find = |this: &Self| {
            let branch = &this.branches[family.branch.0];
            (branch.member.is_some() || !branch.children().is_empty()).then_some(branch.member)
        };
        Ok(self.expand_until(family, span, find)?.flatten())
    }

    /// The keys for the next index, each with what it picks.
    pub(super) fn children(
        &mut self,
        family: Family,
        span: Span,
    ) -> Result<Vec<(FamilyKey, Family)>, ErrorReported> {
        self.complete(family, span)?;
        let children = self.branches[family.branch.0].children();
        Ok(children
            .iter()
            .map(|(key, &branch)| (key.clone(), Family { branch, ..family }))
            .collect())
    }

    /// The one member, or the list of all in the order of their keys.
    pub(super) fn family_value(
        &mut self,
        family: Family,
        span: Span,
    ) -> Result<Value, ErrorReported> {
        if let Some(member) = self.sole_member(family, span)? {
            return self.entity_value(member, span);
        }
        if let Some(listed) = &self.branches[family.branch.0].below().listed {
            return Ok(listed.clone());
        }
        self.complete(family, span)?;
        let declaration = self.resolution.declaration(family.declaration);
        if self.branches[family.branch.0].children().is_empty()
            && !self.resolution.indexed.contains(&family.declaration)
        {
            let diagnostic = Diagnostic::error(
                Code::Name,
                format!("`{}` does not exist here", declaration.name.text),
            )
            .label(span, "")
            .label(
                declaration.name.span,
                "this is in a branch or a loop that is not taken",
            )
            .help("use it only under the same condition");
            return Err(self.report(diagnostic));
        }
        let mut members = Vec::new();
        let mut pending = vec![family.branch];
        while let Some(branch) = pending.pop() {
            pending.extend(self.branches[branch.0].children().values().rev());
            if let Some(member) = self.branches[branch.0].member {
                members.push(self.entity_value(member, span)?);
            }
        }
        let list = self.list(members, |_| span, span)?;
        let listed = Value::new(list.ty.clone(), Form::Family(Rc::new((family, list))));
        self.branches[family.branch.0].below().listed = Some(listed.clone());
        Ok(listed)
    }

    /// The member under keys of which the first is a formula, and how many of the keys the family
    /// takes.
    pub(super) fn chosen_member(
        &mut self,
        family: Family,
        keys: &[(Value, Span)],
        span: Span,
    ) -> Result<(Value, usize), ErrorReported> {
        let tables = &self.branches[family.branch.0].below().choices;
        let MemberTable { index, members, .. } =
            match tables.iter().find(|table| table.offered == keys.len()) {
                Some(known) => known.clone(),
                None => self.index_members(family, keys.len(), span)?,
            };
        let keys = &keys[..index.key_names.len()];
        for (column, (key, at)) in keys.iter().enumerate() {
            let is_text = |row: &Vec<ir::Value>| matches!(row[column], ir::Value::Text(_));
            // Numbers sort before texts, so the ends tell which there are.
            let ends = [index.rows.first(), index.rows.last()]
                .map(|row| row.is_some_and(|(row, _)| is_text(row)));
            let wanted = if ends[usize::from(key.ty == Type::Text)] {
                Type::Text
            } else {
                Type::NUMBER
            };
            self.require("an index of this family", &wanted, &key.ty, *at)?;
        }
        let keys: Vec<_> = keys.iter().map(|(key, _)| key).collect();
        let position = self.staged_lookup(index, &keys, None, Type::NUMBER, span)?;
        Ok((Value::pick(members, position), keys.len()))
    }

    /// Builds the table of what at most `most` further keys pick.
    fn index_members(
        &mut self,
        family: Family,
        most: usize,
        span: Span,
    ) -> Result<MemberTable, ErrorReported> {
        let mut level = vec![(Vec::new(), family)];
        let mut depth = 0;
        while depth < most
            && level
                .iter()
                .all(|(_, part)| self.branches[part.branch.0].member.is_none())
        {
            let mut next = Vec::new();
            for (keys, part) in level {
                for (key, child) in self.children(part, span)? {
                    next.push((
                        keys.iter().cloned().chain([key.to_value()]).collect(),
                        child,
                    ));
                }
            }
            self.spend(next.len(), span)?;
            level = next;
            depth += 1;
        }
        let members = self.try_each(&level, |this, (_, part)| this.family_value(*part, span))?;
        let name = &self.resolution.declaration(family.declaration).name.text;
        let names = (0..depth)
            .map(|_| format!("the index of `{name}`"))
            .collect();
        let table = MemberTable {
            offered: most,
            index: index_of_positions(names, level.into_iter().map(|(keys, _)| keys)),
            members: self.list(members, |_| span, span)?,
        };
        self.branches[family.branch.0]
            .below()
            .choices
            .push(table.clone());
        Ok(table)
    }

    fn report_missing_key(&mut self, family: Family, key: &FamilyKey, span: Span) -> ErrorReported {
        let name = &self.resolution.declaration(family.declaration).name.text;
        let children = self.branches[family.branch.0].children();
        let keys = match (children.keys().next(), children.keys().next_back()) {
            (Some(first), Some(last)) if first != last => {
                format!("its keys go from {first} to {last}")
            }
            (Some(only), _) => format!("its only key is {only}"),
            _ => "it has no members".to_owned(),
        };
        let diagnostic = Diagnostic::error(Code::Index, format!("`{name}` has no member {key}"))
            .label(span, "")
            .help(keys);
        if !matches!(key, FamilyKey::Text(_)) || self.diagnostics.has(span, diagnostic.code) {
            return self.report(diagnostic);
        }
        let texts: Vec<_> = children
            .keys()
            .take(1000)
            .map(FamilyKey::to_string)
            .collect();
        self.report_misspelt_text(diagnostic, &key.to_string(), &texts)
    }
}
