//! The page for each word of the language.

use diorama_base::diagnostic::{Code, Diagnostic, did_you_mean};
use diorama_base::units::{self, Unit};
use diorama_compiler::catalog::{
    Builtin, Constant, Event, FieldSpec, Kind, Live, ResultSpec, Shape, TOTAL, load, scene,
};

use super::keywords::{KEYWORDS, Keyword};
use super::{Page, library, phrases};

/// All that the manual says about a name, for a terminal. With an empty name, the names that there are.
pub fn explain(name: &str) -> Result<String, Diagnostic> {
    let pages = if name.is_empty() {
        vec![index()]
    } else {
        look_up(name)?
    };
    Ok(pages
        .iter()
        .map(Page::terminal)
        .collect::<Vec<_>>()
        .join("\n"))
}

/// Every page about a name. A member may be narrowed by its kind, as in `belt.speed`.
fn look_up(name: &str) -> Result<Vec<Page>, Diagnostic> {
    let name = name.trim().trim_end_matches("()");
    let pages = [name, &name.to_lowercase()]
        .into_iter()
        .map(pages)
        .find(|pages| !pages.is_empty());
    pages.ok_or_else(|| {
        let help = match did_you_mean(name, names().iter().map(String::as_str)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "with no name, `doc` lists what there is".to_owned(),
        };
        Diagnostic::error(
            Code::Name,
            format!("the language has nothing called `{name}`"),
        )
        .help(help)
    })
}

fn pages(name: &str) -> Vec<Page> {
    let mut pages = Vec::new();
    pages.extend(
        Kind::ALL
            .iter()
            .filter(|each| each.name() == name)
            .map(|&each| kind(each)),
    );
    pages.extend(
        KEYWORDS
            .iter()
            .filter(|each| each.word == name)
            .map(keyword),
    );
    pages.extend(Builtin::from_name(name).map(builtin));
    pages.extend(Constant::from_name(name).map(constant));
    pages.extend(unit(name));
    pages.extend(
        library::modules().filter(|page| {
            page.title == name || page.title == format!("std.{name}") || name == "std"
        }),
    );
    pages.extend(
        library::entries()
            .filter(|entry| entry.name == name)
            .map(|entry| entry.page()),
    );
    pages.extend((name == "units").then(all_units));

    // Kinds that share a member share its page.
    let is_owner = |word: &str| {
        word == Constant::Total.name() || Kind::ALL.iter().any(|kind| kind.name() == word)
    };
    let owned = name.split_once('.').filter(|(owner, _)| is_owner(owner));
    let (owner, member) = owned.map_or((None, name), |(owner, member)| (Some(owner), member));
    let member = member.split('.').next().unwrap_or(member);
    let mut shared: Vec<(Vec<String>, Page)> = Vec::new();
    for (each, _, page) in
        members().filter(|&(each, own, _)| own == member && owner.is_none_or(|owner| owner == each))
    {
        match shared
            .iter_mut()
            .find(|(_, known)| known.markdown() == page.markdown())
        {
            Some((owners, _)) => owners.push(each.to_owned()),
            None => shared.push((vec![each.to_owned()], page)),
        }
    }
    for (owners, mut page) in shared {
        page.title = format!("{} of {}", page.title, phrases::either(owners));
        pages.push(page);
    }
    pages
}

/// Every field, result, live state, event and property, with the name of its owner and its own.
fn members() -> impl Iterator<Item = (&'static str, &'static str, Page)> {
    let results = |groups: &'static [&'static [ResultSpec]]| {
        groups
            .iter()
            .copied()
            .flatten()
            .map(|outcome| (outcome.name, result(outcome)))
    };
    let of_kinds = Kind::ALL.iter().flat_map(move |&kind| {
        let plain = |name, role, doc| (name, Page::new(format!("{name}: {role}")).text(doc));
        let fields = kind.fields().map(|each| (each.name, field(each)));
        let state = Live::of(kind).map(move |live| plain(live.name(), "live state", live.doc()));
        let events = Event::of(kind).map(move |event| plain(event.name(), "an event", event.doc()));
        fields
            .chain(results(kind.results()))
            .chain(state)
            .chain(scene::of_placed(kind).map(move |(name, doc)| plain(name, "a measure", doc)))
            .chain(events)
            .map(move |(name, page)| (kind.name(), name, page))
    });
    let properties = load::PROPERTIES
        .iter()
        .filter(|name| Kind::Load.field(name).is_none())
        .map(|&name| {
            (
                Kind::Load.name(),
                name,
                Page::new(format!("{name}: a property")).text(load::meaning(name)),
            )
        });
    of_kinds
        .chain(properties)
        .chain(results(TOTAL).map(|(name, page)| (Constant::Total.name(), name, page)))
}

/// All that have a page.
pub fn names() -> Vec<String> {
    let words = Kind::ALL.iter().map(|kind| kind.name());
    let words = words.chain(KEYWORDS.iter().map(|keyword| keyword.word));
    let words = words.chain(Builtin::ALL.iter().map(|builtin| builtin.name()));
    let words = words.chain(Constant::ALL.iter().map(|constant| constant.name()));
    let words = words
        .chain(units::spellings().flatten().copied())
        .map(str::to_owned);
    let words = words
        .chain(library::modules().map(|page| page.title))
        .chain(library::entries().map(|entry| entry.name));
    words
        .chain(members().flat_map(|(owner, name, _)| [name.to_owned(), format!("{owner}.{name}")]))
        .collect()
}

fn index() -> Page {
    let modules: Vec<String> = library::modules().map(|page| page.title).collect();
    let row = |name: &str, words: Vec<&str>| vec![name.to_owned(), words.join(", ")];
    Page::new("Diorama")
        .text("Give `doc` any of these names, or a field or result such as `belt.speed`.")
        .table(
            &["Names", "Members"],
            [
                row("kinds", Kind::ALL.iter().map(|kind| kind.name()).collect()),
                row(
                    "keywords",
                    KEYWORDS.iter().map(|keyword| keyword.word).collect(),
                ),
                row(
                    "functions",
                    Builtin::ALL.iter().map(|builtin| builtin.name()).collect(),
                ),
                row(
                    "constants",
                    Constant::ALL
                        .iter()
                        .map(|constant| constant.name())
                        .collect(),
                ),
                row("modules", modules.iter().map(String::as_str).collect()),
                row(
                    "units",
                    units::spellings()
                        .filter_map(|names| names.first().copied())
                        .collect(),
                ),
            ],
        )
}

fn ticked(text: &str) -> String {
    format!("`{text}`")
}

fn described(name: &str, doc: &str) -> Vec<String> {
    vec![ticked(name), doc.to_owned()]
}

pub fn kind(kind: Kind) -> Page {
    let row = |field: &FieldSpec| {
        let takes = phrases::takes(field);
        let formula = phrases::formula(field).to_owned();
        vec![
            ticked(field.name),
            takes,
            phrases::default(field),
            formula,
            ticked(field.example),
            field.doc.to_owned(),
        ]
    };
    let page = Page::new(kind.name()).text(kind.doc());
    let page = if kind.is_part() {
        page
    } else {
        page.code(phrases::skeleton(kind, |_, text| text.to_owned()))
    };
    let page = page.table(
        &["Field", "Takes", "Default", "Formula", "Example", "Meaning"],
        kind.fields().map(row),
    );
    results(page, kind.results())
        .table(
            &["In the world", "Meaning"],
            scene::of_placed(kind).map(|(name, doc)| described(name, doc)),
        )
        .table(
            &["Live state", "Meaning"],
            Live::of(kind).map(|live| described(live.name(), live.doc())),
        )
        .table(
            &["Event", "Meaning"],
            Event::of(kind).map(|event| described(event.name(), event.doc())),
        )
}

fn results(page: Page, groups: &[&[ResultSpec]]) -> Page {
    let outcomes = groups.iter().copied().flatten();
    page.table(
        &["Result", "Meaning"],
        outcomes.map(|outcome| described(&phrases::path(outcome), outcome.doc)),
    )
}

pub fn field(field: &FieldSpec) -> Page {
    let facts = [
        ("Takes", phrases::takes(field)),
        ("Default", phrases::default(field)),
        ("Formula", phrases::formula(field).to_owned()),
    ];
    let facts = facts
        .iter()
        .filter(|(_, fact)| !fact.is_empty())
        .map(|(name, fact)| format!("{name}: {fact}. "));
    Page::new(format!("{}: a field", field.name))
        .text(field.doc)
        .text(&facts.collect::<String>())
        .code(format!("{}: {}", field.name, field.example))
}

fn result(outcome: &ResultSpec) -> Page {
    let page = Page::new(format!("{}: a result", outcome.name)).text(outcome.doc);
    match outcome.shape {
        Shape::Value(_) | Shape::ByElement(_) => page,
        Shape::Group(inner) | Shape::ByType(inner) | Shape::ByKey(inner) | Shape::Each(inner) => {
            results(page, &[inner])
        }
    }
}

pub fn keyword(keyword: &Keyword) -> Page {
    Page::new(keyword.word)
        .text(keyword.doc)
        .code(keyword.example)
}

pub fn builtin(builtin: Builtin) -> Page {
    Page::new(phrases::call(builtin)).text(builtin.doc())
}

pub fn constant(constant: Constant) -> Page {
    let page = Page::new(constant.name()).text(constant.doc());
    match constant {
        Constant::Total => results(page, TOTAL),
        Constant::Load => page.text("It has its attributes, and these.").table(
            &["Property", "Meaning"],
            load::PROPERTIES
                .iter()
                .map(|name| described(name, load::meaning(name))),
        ),
        _ => page,
    }
}

pub fn unit(text: &str) -> Option<Page> {
    Some(Page::new(format!("{text}: a unit")).text(&worth(text)?))
}

/// "`1 h` is `3600 s`, a time."
fn worth(text: &str) -> Option<String> {
    let unit = Unit::parse(text).filter(|_| !text.is_empty())?;
    let one = unit.after("1");
    let si = Unit::si(unit.dimension()).after(&units::show_number(unit.factor(), 10));
    let in_si = if one == si {
        String::new()
    } else {
        format!("`{si}`, ")
    };
    Some(format!(
        "`{one}` is {in_si}{}.",
        unit.dimension().describe()
    ))
}

pub(super) fn all_units() -> Page {
    let row = |names: &[&str]| {
        let (name, others) = names.split_first()?;
        Some(vec![
            ticked(name),
            others
                .iter()
                .map(|name| ticked(name))
                .collect::<Vec<_>>()
                .join(", "),
            worth(name)?,
        ])
    };
    Page::new("Units")
        .text("A unit follows a number, a vector or a list. Units combine with `/`, `*` and `^`, and no spaces: `9.81 m/s^2`.")
        .table(&["Unit", "Also", "Worth"], units::spellings().filter_map(row))
}

#[cfg(test)]
mod tests {
    use super::*;
    use diorama_base::source::FileId;
    use diorama_syntax as syntax;

    fn titles(name: &str) -> Vec<String> {
        look_up(name)
            .unwrap()
            .into_iter()
            .map(|page| page.title)
            .collect()
    }

    #[test]
    fn a_name_gives_all_its_meanings_and_a_kind_narrows_them() {
        assert_eq!(
            titles("min"),
            ["min(x, …)", "min: a unit", "min: a result of tally"]
        );
        assert_eq!(
            titles("servers"),
            ["servers: a field of station, combiner or separator"]
        );
        assert_eq!(titles("Station.wait.mean"), ["wait: a result of station"]);
        assert_eq!(titles("lead.p95"), titles("lead"));
        assert_eq!(titles("load.age"), ["age: a property of load"]);
        assert_eq!(titles("shifts"), ["std.shifts"]);
        assert!(
            load::PROPERTIES
                .iter()
                .all(|name| !load::meaning(name).is_empty())
        );
        assert_eq!(
            look_up("km/h").unwrap()[0].markdown(),
            "`1 km/h` is `0.2777777778 m/s`, a speed."
        );
        assert_eq!(
            look_up("belt.sped").err().unwrap().help.unwrap(),
            "did you mean `belt.speed`?"
        );
    }

    #[test]
    fn every_reserved_word_is_explained_and_every_example_parses() {
        assert_eq!(
            Vec::from_iter(KEYWORDS.iter().map(|keyword| keyword.word)),
            syntax::lexer::KEYWORDS
        );
        let skeletons = Kind::ALL
            .iter()
            .filter(|kind| !kind.is_part())
            .map(|&kind| phrases::skeleton(kind, |_, text| text.to_owned()));
        for example in KEYWORDS
            .iter()
            .map(|keyword| keyword.example.to_owned())
            .chain(skeletons)
        {
            assert_eq!(syntax::parse(FileId(0), &example).1, [], "{example}");
        }
    }
}
