//! The page for each word of the language.

use diorama_base::diagnostic::{Code, Diagnostic, did_you_mean};
use diorama_base::units::{self, Unit};
use diorama_compiler::catalog::{
    Builtin, Constant, Event, FieldSpec, Kind, Live, ResultShape, ResultSpec, TOTAL, load, scene,
    synonyms,
};

use super::keywords::{KEYWORDS, Keyword};
use super::{Page, library, phrases};

/// All that the manual says about a name, for a terminal. With an empty name, the names that there
/// are.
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

/// Every page about a name. A member may be narrowed by its kind, as in `belt.speed`. A word of
/// other tools gives what stands for it here.
fn look_up(name: &str) -> Result<Vec<Page>, Diagnostic> {
    let name = name.trim().trim_end_matches("()");
    let word = name.to_lowercase().replace([' ', '-'], "_");
    let mut found = [name, &word]
        .into_iter()
        .map(pages)
        .find(|pages| !pages.is_empty())
        .unwrap_or_default();
    if let Some(term) = synonyms::term(&word) {
        let page = Page::new(format!("{name}: a word of other tools"));
        found.push(
            page.text(&format!("Here, {}.", term.advice))
                .code(term.example),
        );
    } else if found.is_empty() {
        found = synonyms::all(&word).flat_map(pages).collect();
    }
    Some(found)
        .filter(|pages| !pages.is_empty())
        .ok_or_else(|| {
            let names = names();
            let terms = synonyms::TERMS.iter().flat_map(|term| term.words).copied();
            let help = match did_you_mean(name, names.iter().map(String::as_str).chain(terms)) {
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

/// Every page whose topic is exactly `name`.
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
    if name == "units" {
        pages.push(all_units());
    }
    pages.extend(member_pages(name));
    pages
}

/// The pages of the members called `name`, which may start with an owner, as in `belt.speed`.
/// Owners whose pages say the same share one.
fn member_pages(name: &str) -> Vec<Page> {
    let is_owner = |word: &str| {
        word == Constant::Total.name() || Kind::ALL.iter().any(|kind| kind.name() == word)
    };
    let (owner, path) = match name.split_once('.') {
        Some((owner, path)) if is_owner(owner) => (Some(owner), path),
        _ => (None, name),
    };
    let wanted = path.split('.').next().unwrap_or(path);
    let is_wanted =
        |member: &Member| member.name == wanted && owner.is_none_or(|owner| owner == member.owner);
    let mut shared: Vec<(Vec<String>, Page)> = Vec::new();
    for member in members().into_iter().filter(is_wanted) {
        let owner = member.owner.to_owned();
        let same = shared
            .iter_mut()
            .find(|(_, known)| known.markdown() == member.page.markdown());
        match same {
            Some((owners, _)) => owners.push(owner),
            None => shared.push((vec![owner], member.page)),
        }
    }
    let mut pages = Vec::new();
    for (owners, mut page) in shared {
        page.title = format!("{} of {}", page.title, phrases::either(owners));
        pages.push(page);
    }
    pages
}

/// A field, result, live state, measure, event or property, with its page.
struct Member {
    /// The name of its kind, or `total`.
    owner: &'static str,
    name: &'static str,
    page: Page,
}

/// The members of every kind, of loads and of `total`.
fn members() -> Vec<Member> {
    let mut members = Vec::new();
    let mut add = |owner, name, page| members.push(Member { owner, name, page });
    let plain = |name: &str, role: &str, doc: &str| Page::new(format!("{name}: {role}")).text(doc);
    for &kind in Kind::ALL {
        let owner = kind.name();
        for spec in kind.fields() {
            add(owner, spec.name, field(spec));
        }
        for spec in kind.results().iter().copied().flatten() {
            add(owner, spec.name, result(spec));
        }
        for live in Live::of(kind) {
            add(
                owner,
                live.name(),
                plain(live.name(), "live state", live.doc()),
            );
        }
        for (name, doc) in scene::of_placed(kind) {
            add(owner, name, plain(name, "a measure", doc));
        }
        for event in Event::of(kind) {
            add(
                owner,
                event.name(),
                plain(event.name(), "an event", event.doc()),
            );
        }
    }
    for &name in load::PROPERTIES.iter() {
        if Kind::Load.field(name).is_none() {
            add(
                Kind::Load.name(),
                name,
                plain(name, "a property", load::meaning(name)),
            );
        }
    }
    for spec in TOTAL.iter().copied().flatten() {
        add(Constant::Total.name(), spec.name, result(spec));
    }
    members
}

/// Every name that has a page.
pub fn names() -> Vec<String> {
    let mut words: Vec<&str> = Kind::ALL.iter().map(|kind| kind.name()).collect();
    words.extend(KEYWORDS.iter().map(|keyword| keyword.word));
    words.extend(Builtin::ALL.iter().map(|builtin| builtin.name()));
    words.extend(Constant::ALL.iter().map(|constant| constant.name()));
    words.extend(units::spellings().flatten().copied());
    let mut names: Vec<String> = words.into_iter().map(str::to_owned).collect();
    names.extend(library::modules().map(|page| page.title));
    names.extend(library::entries().map(|entry| entry.name));
    for Member { owner, name, .. } in members() {
        names.push(name.to_owned());
        names.push(format!("{owner}.{name}"));
    }
    names
}

/// The page that lists the names.
fn index() -> Page {
    let modules: Vec<String> = library::modules().map(|page| page.title).collect();
    let row = |name: &str, words: Vec<&str>| vec![name.to_owned(), words.join(", ")];
    Page::new("Diorama")
        .text("Give `doc` any of these names, a field or result such as `belt.speed`, or a word of other tools such as `seize`.")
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

fn backticked(text: &str) -> String {
    format!("`{text}`")
}

/// A table row of a name and its meaning.
fn described(name: &str, doc: &str) -> Vec<String> {
    vec![backticked(name), doc.to_owned()]
}

/// The page of a kind, with all its members.
pub fn kind(kind: Kind) -> Page {
    let row = |field: &FieldSpec| {
        let takes = phrases::takes(field);
        let formula = phrases::formula(field).to_owned();
        vec![
            backticked(field.name),
            takes,
            phrases::default(field),
            formula,
            backticked(field.example),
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
    with_results(page, kind.results())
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

/// The page with a table of results added.
fn with_results(page: Page, groups: &[&[ResultSpec]]) -> Page {
    let specs = groups.iter().copied().flatten();
    page.table(
        &["Result", "Meaning"],
        specs.map(|spec| described(&phrases::path(spec), spec.doc)),
    )
}

/// The page of a field.
pub fn field(field: &FieldSpec) -> Page {
    let details = [
        ("Takes", phrases::takes(field)),
        ("Default", phrases::default(field)),
        ("Formula", phrases::formula(field).to_owned()),
    ];
    let details = details
        .iter()
        .filter(|(_, fact)| !fact.is_empty())
        .map(|(name, fact)| format!("{name}: {fact}. "));
    Page::new(format!("{}: a field", field.name))
        .text(field.doc)
        .text(&details.collect::<String>())
        .code(format!("{}: {}", field.name, field.example))
}

/// The page of a result, with those inside it.
fn result(spec: &ResultSpec) -> Page {
    let page = Page::new(format!("{}: a result", spec.name)).text(spec.doc);
    match spec.shape {
        ResultShape::Value(_) | ResultShape::ByElement(_) => page,
        ResultShape::Group(inner)
        | ResultShape::ByType(inner)
        | ResultShape::ByKey(inner)
        | ResultShape::Each(inner) => with_results(page, &[inner]),
    }
}

/// The page of a reserved word.
pub fn keyword(keyword: &Keyword) -> Page {
    Page::new(keyword.word)
        .text(keyword.doc)
        .code(keyword.example)
}

/// The page of a built-in function.
fn builtin(builtin: Builtin) -> Page {
    Page::new(phrases::call(builtin)).text(builtin.doc())
}

/// The page of a built-in constant.
pub fn constant(constant: Constant) -> Page {
    let page = Page::new(constant.name()).text(constant.doc());
    match constant {
        Constant::Total => with_results(page, TOTAL),
        Constant::Load => page.text("It has its attributes, and these.").table(
            &["Property", "Meaning"],
            load::PROPERTIES
                .iter()
                .map(|name| described(name, load::meaning(name))),
        ),
        _ => page,
    }
}

/// The page of a simple or compound unit, if `text` is one.
pub fn unit(text: &str) -> Option<Page> {
    Some(Page::new(format!("{text}: a unit")).text(&value_in_si(text)?))
}

/// The sentence that defines a unit: "`1 h` is `3600 s`, a time."
fn value_in_si(text: &str) -> Option<String> {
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

/// The page with the table of all units.
pub(super) fn all_units() -> Page {
    let row = |names: &[&str]| {
        let (name, others) = names.split_first()?;
        Some(vec![
            backticked(name),
            others
                .iter()
                .map(|name| backticked(name))
                .collect::<Vec<_>>()
                .join(", "),
            value_in_si(name)?,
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
    fn the_words_of_other_tools_lead_to_ours() {
        let says = |word: &str, ours: &str| explain(word).unwrap().contains(ours);
        assert!(says("Seize", "`take`") && says("release", "`give`"));
        assert!(says("renege", "`patience`") && says("balk", "when_blocked"));
        assert!(says("capacity schedule", "`steps`") && says("PM", "on: every("));
        assert!(says("MTBF", "`after`") && says("crane", "`resource`"));
        assert_eq!(
            titles("preempt"),
            [
                "preempt: an event of station, combiner or separator",
                "preempt: a word of other tools"
            ]
        );
        assert_eq!(titles("conveyor"), titles("belt"));
        assert_eq!(
            look_up("reneg").err().unwrap().help.unwrap(),
            "did you mean `renege`?"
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
            .chain(synonyms::TERMS.iter().map(|term| term.example.to_owned()))
        {
            assert_eq!(syntax::parse(FileId(0), &example).1, [], "{example}");
        }
    }
}
