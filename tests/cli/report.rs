//! `report.html` and its figures.

use std::{fs, process::Command};

use simulate::fixture::Design;

use crate::harness::{Bench, SURVIVAL, TABLE, number};

const HOSTILE: [&str; 5] = [
    "<script>document.title='hacked'</script>",
    "\"><img/src=x/onerror=document.title='hacked'>",
    "</title></svg><b>]]>&amp;",
    "../../escape",
    "=1+1",
];

/// The planted pairs have hostile IDs.
fn bench() -> Bench {
    let bench = Bench::new(&Design { interaction: 1.6, missing: 0.02, ..Design::new(1, 400, 14) }.cohort());
    bench.edit("data.bim", |line, cells| {
        if let Some((_, id)) = [3, 9, 5, 11, 7].into_iter().zip(HOSTILE).find(|&(at, _)| at == line) {
            cells[1] = id.into();
        }
    });
    bench
}

/// Each variant is within a gene that has a hostile name.
fn write_genes(bench: &Bench) {
    let line = |(number, line): (usize, &str)| {
        let cells: Vec<&str> = line.split('\t').collect();
        format!("{0}\t{1}\t{1}\t<b>{number}<img src=x>\n", cells[0], cells[3])
    };
    bench.write("genes.txt", (1..).zip(bench.read("data.bim").lines()).map(line).collect::<String>());
}

fn figures(bench: &Bench) -> Vec<String> {
    let files = fs::read_dir(bench.path("out/figures")).unwrap();
    let mut names: Vec<_> = files.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn the_pages_effect_is_the_tables_under_every_regression() {
    let bench = bench();
    for (options, name) in
        [("--adjust-main", "Hazard ratio"), ("--regression aft", "Time ratio"), ("--method cox2-ummdr", "Hazard ratio")]
    {
        bench.run(&format!("{SURVIVAL} --covar-name age --null-permutations 5 {options}"));
        let page = bench.read("out/report.html");
        let (_, of_models) = page.split_once("Leading models").unwrap();
        let (_, rest) = of_models.split_once(&format!("<dt>{name}</dt><dd>")).unwrap();
        let shown: f64 = rest.split_once(' ').unwrap().0.parse().unwrap();
        let expected = number(&bench.table("out/models.tsv")[0], "effect").exp();
        assert!((shown / expected - 1.0).abs() < 0.005, "{options}: {shown} and {expected}");
    }
}

#[test]
fn the_page_stands_alone_and_holds_no_sample() {
    let bench = bench();
    bench.edit("data.pheno.tsv", |line, cells| cells[6] = if line == 4 { "NA".into() } else { cells[6].clone() });
    for (options, figure, words) in [
        ("--permutations 19".into(), "null.svg", "Odds ratio"),
        (format!("{SURVIVAL} --covar-name age --null-permutations 5"), "model-1-survival.svg", "At risk"),
        (format!("{TABLE} --pheno-name level --method qmdr --order 3"), "fronts.svg", "Difference in means"),
    ] {
        bench.run(&options);
        let page = bench.read("out/report.html");
        let figures = figures(&bench);
        assert!(page.contains(words) && page.contains("inflated by selection") && figures.contains(&figure.into()));
        assert!(figures.iter().all(|name| page.contains(&bench.read(&format!("out/figures/{name}")))));
        assert_eq!(page.matches("<svg").count(), figures.len(), "a figure of an earlier run is left");
        assert_eq!(page.matches("http").count() - 1, page.matches("xmlns=\"http").count());
        assert!(!page.contains("P00") && !page.contains("F00") && page.matches("<script").count() == 1);
    }
}

#[test]
fn report_writes_the_page_again_and_changes_nothing_else() {
    let bench = bench();
    bench.run("--permutations 19");
    let files = || {
        (
            bench.tables("out"),
            ["report.html", "run.json", "figures/null.svg"].map(|name| bench.read(&format!("out/{name}"))),
        )
    };
    let before = files();
    fs::remove_file(bench.path("out/report.html")).unwrap();
    fs::remove_dir_all(bench.path("out/figures")).unwrap();
    bench.does("report out");
    assert!(files() == before);
    bench.edit("data.bim", |_, cells| cells[4] = "T".into());
    bench.start("report out").finish().failed(2, &["bim"]);
}

/// Runs in the page once it has loaded, and leaves its findings in the title.
const PROBE: &str = r##"<script>
addEventListener("load", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const sorted = (name) => {
    const column = all("#models th").findIndex((heading) => heading.textContent === name);
    all("#models th button")[column].click();
    return all("#models tbody tr").map((row) => Number(row.children[column].textContent));
  };
  all("details").forEach((card) => (card.open = true));
  const spills = (svg) => {
    const [frame, drawn] = [svg.viewBox.baseVal, svg.getBBox()];
    return drawn.x < -1 || drawn.y < -1 || drawn.width > frame.width + 2 || drawn.height > frame.height + 2;
  };
  const found = {
    title: document.title,
    injected: all("img, b").length + all("script").length - 2,
    fetched: performance.getEntriesByType("resource").length,
    heading: all("h2").find((title) => title.textContent === "Leading models")
      .nextElementSibling.nextElementSibling.querySelector("h3").textContent,
    spilt: all("svg").filter(spills).length,
    up: sorted("p_interaction"),
    down: sorted("p_interaction"),
  };
  document.title = [...new TextEncoder().encode(JSON.stringify(found))].join(" ");
});
</script>"##;

#[test]
#[ignore = "needs Chromium"]
fn in_a_browser_hostile_ids_stay_text_and_the_table_sorts() {
    let bench = bench();
    // The variants are too far apart to be local, so that there is a network.
    bench.edit("data.bim", |line, cells| cells[3] = (5_000_000 * line).to_string());
    write_genes(&bench);
    let with_genes = [format!("{} (<b>3<img src=x>)", HOSTILE[0]), format!("{} (<b>9<img src=x>)", HOSTILE[1])];
    let without = [HOSTILE[2].to_owned(), HOSTILE[3].to_owned()];
    for (options, ids) in [("--genes genes.txt".into(), with_genes), (format!("{SURVIVAL} --permutations 19"), without)]
    {
        bench.run(&options);
        assert!(figures(&bench).contains(&"network.svg".into()));
        bench.write("probed.html", bench.read("out/report.html").replace("</body>", &format!("{PROBE}</body>")));
        let output = Command::new("chromium")
            .args(["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"])
            .arg("--host-resolver-rules=MAP * ~NOTFOUND")
            .arg(format!("--user-data-dir={}", bench.path("profile").display()))
            .arg(bench.path("probed.html"))
            .output()
            .expect("chromium is on the path");
        let dom = String::from_utf8(output.stdout).unwrap();
        let title = dom.split_once("<title>").unwrap().1.split_once('<').unwrap().0;
        let bytes: Vec<u8> = title.split(' ').map(|byte| byte.parse().unwrap()).collect();
        let found: serde_json::Value = serde_json::from_slice(&bytes).unwrap();
        assert_eq!(found["title"], "mdrscan report");
        assert_eq!(found["heading"], format!("1. {}", ids.join(" \u{d7} ")));
        assert_eq!(["injected", "fetched", "spilt"].map(|name| &found[name]), [0; 3]);
        let [up, down] = ["up", "down"].map(|name| serde_json::from_value::<Vec<f64>>(found[name].clone()).unwrap());
        assert!(up.len() == 91 && up[0] < 1e-4 && up.is_sorted() && down.iter().rev().eq(&up), "{up:?} {down:?}");
    }
}
