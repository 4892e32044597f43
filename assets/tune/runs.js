// The runs behind the chosen point, and the pinned runs.

function liveLink(link, text, label) {
  return ["a", { href: link, target: "_blank", "aria-label": label }, text];
}

function runList(view) {
  const { chart, pinned } = view.data;
  const points = allPoints(chart).filter((point) => point.runs.length);
  const chosen = points.find((point) => point.id === view.chosen);
  const full = pinned.cards.length >= pinned.most;
  const isVerdict = chart.metric.name === "success";
  const rows = (chosen?.runs ?? []).map((run) => {
    const isPinned = pinned.cards.some((card) => card.key === run.key);
    const action = isPinned ? "Unpin" : "Pin";
    const button = { "data-pin": run.key, "aria-label": `${action} ${run.name}`, disabled: full && !isPinned ? "" : null };
    return ["tr", { "data-key": run.key }, [
      ["td", {}, [liveLink(run.link, run.name, `Open ${run.name} in Live`)]],
      ["td", {}, isVerdict ? (run.value ? "yes" : "no") : formatted(run.value, chart.metric)],
      ["td", {}, [["button", button, action]]],
    ]];
  });
  const options = points.map((point) => ["option", { "data-key": point.id, value: point.id }, point.id]);
  const head = ["tr", {}, [["th", {}, "Open in Live"], ["th", {}, isVerdict ? "Succeeded" : chart.metric.title], ["td", {}]]];
  return [
    ["label", {}, [["span", {}, "The runs behind a point"], ["select", {}, options]]],
    ["div", { class: "scroll" }, [["table", {}, [["thead", {}, [head]], ["tbody", {}, rows]]]]],
    full && ["p", { class: "hint" }, `${pinned.most} runs are pinned; unpin one to pin another.`],
  ];
}

function pinnedRuns({ cards, links }) {
  const picture = (src, caption) => ["figure", {}, [["img", { src, alt: caption }], ["figcaption", {}, caption]]];
  const drawn = cards.map((card) => ["li", { "data-key": card.key }, [
    ["strong", {}, card.title],
    ["div", { class: "pictures" }, [picture(card.truth, "Truth"), picture(card.estimate, "Estimate")]],
    ["div", {}, card.scores],
    ["div", { class: "hint" }, `${card.cost}; ${card.settings}`],
    ["div", { class: "actions" }, [
      liveLink(card.link, "Open in Live", `Open ${card.title} in Live`),
      ["button", { "data-pin": card.key, "aria-label": `Unpin ${card.title}` }, "Unpin"],
    ]],
  ]]);
  return [
    ["h3", {}, "Pinned runs"],
    ["ul", {}, drawn],
    ...links.map(({ link, text }) => ["p", {}, [liveLink(link, text)]]),
  ];
}
