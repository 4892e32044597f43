"""The parts of an iteration of OA-MRF and its ablations, as the viewer shows them."""

from dataclasses import replace

from oamrf_core.solvers.base import Phase

SYMBOLS = {
    "y": "the measurements",
    "M": "the number of measurements",
    "A": "the patterns, one a row, in the transform's basis",
    "aᵢ": "column i of A",
    "i": "a site: one pixel or coefficient",
    "j": "a neighbour of site i: next to it or, in the DCT and wavelets, a distant one",
    "x": "the image's coefficients: the support times the scales",
    "s": "the support: each site's probability of being on",
    "S": "the support, as a diagonal matrix",
    "Rᵢ": "site i's value, as the measurements and the other sites see it",
    "ρᵢ": "the variance of that view",
    "m": "the scale: a site's expected value if it is on",
    "v": "the scale's variance",
    "q": "the scale's expected square",
    "C": "the scales' posterior precision matrix",
    "α": "the scales' prior precision, 1 / variance",
    "τ": "the noise's precision, 1 / variance",
    "rᵢ": "what the other sites leave unexplained",
    "u": "the unary term: a site's own bias, in log-odds",
    "h": "the pairwise term: the neighbours' pull, in log-odds",
    "d": "the data term: the measurements' log-odds for on",
    "w": "the weight of an edge",
    "c": "one bias that all sites share, fitted with the weights",
    "n": "the number of sites in a window: a site and its neighbours",
    "k": "how many sites of the window are on",
    "β₁, β₀": "prior counts of on and off",
    "N(R; ρ)": "the density at R of a zero-mean Gaussian of variance ρ",
    "p( )": "a probability under the prior",
    "σ( )": "the logistic function, from log-odds to probability",
    "ψ( )": "the digamma function, nearly a logarithm",
    "⟨ ⟩": "the posterior expectation",
}

_SCALES = Phase(
    "Scales",
    "mᵢ = Rᵢ / (1 + αᵢρᵢ),   vᵢ = ρᵢ / (1 + αᵢρᵢ)",
    "Ask what the measurements say of each site, allowing for all the others, and so its value if it is on.",
    ("scales",),
    "E",
)
_SUPPORT = Phase(
    "Support",
    "sᵢ = σ(uᵢ + hᵢ + dᵢ),   dᵢ = ln N(Rᵢ; ρᵢ + 1/αᵢ) − ln N(Rᵢ; ρᵢ)",
    "At each site, add the unary, pairwise and data terms, and turn the sum into a probability.",
    ("support", "image", "data", "unary_used", "pairwise_used"),
    "E",
)
E_STEP = {
    "auto": tuple(
        replace(phase, meaning=f"{phase.meaning} Structured patterns get the mean-field form instead.")
        for phase in (_SCALES, _SUPPORT)
    ),
    "leave-one-out": (_SCALES, _SUPPORT),
    "mean-field": (
        replace(
            _SCALES,
            equation="m = τ C⁻¹ S Aᵀy,   C = diag(α) + τ ⟨S AᵀA S⟩",
            meaning="With the support held still, find the value that each coefficient would take if it were on.",
        ),
        replace(_SUPPORT, equation="sᵢ = σ(uᵢ + hᵢ + dᵢ),   dᵢ = τ (mᵢ aᵢᵀrᵢ − qᵢ‖aᵢ‖²/2)"),
    ),
}

UNARY = Phase(
    "Unary",
    "uᵢ = ψ(β₁ + kᵢ) − ψ(β₀ + nᵢ − kᵢ) + c",
    "Count the k active sites among the n in each window: a busy window favours on, an empty one off.",
    ("unary",),
    "M",
)
PRECISIONS = Phase(
    "Precisions",
    "1/αᵢ = window mean of (m² + v)",
    "Learn how large the coefficients are around each site.",
    ("variance",),
    "M",
)
NOISE = Phase("Noise", "1/τ = ⟨‖y − A x‖²⟩ / M", "Take what is still unexplained as the noise level.", ("noise",), "M")

GRAPH = Phase(
    "Graph",
    "i → j if |xⱼ| > Σ|x| / Σs",
    "Redraw the edges, so that each site listens only to its large neighbours.",
    ("edges",),
    "M",
)
PRINTED_GRAPH = replace(
    GRAPH,
    equation="i → j if sⱼ > mean(s)",
    meaning="Redraw the edges, so that each site listens only to its active neighbours.",
)

PAIRWISE = {
    fit: Phase("Pairwise", f"hᵢ = 2 Σⱼ w (2sⱼ − 1) over edges,   {rule}", meaning, ("pairwise", "weights"), "M")
    for fit, rule, meaning in (
        (
            "pooled",
            "w = argmax Σᵢ ln p(sᵢ | uᵢ + hᵢ)",
            "Fit how strongly sites follow their neighbours: one weight for the nearest, one for the diagonal. "
            "Any distant edges keep a fixed weight.",
        ),
        (
            "window",
            "wᵢ = argmax Σⱼ ln p(sⱼ | hⱼ)",
            "Fit how strongly the sites in each window follow their neighbours.",
        ),
        ("site", "wᵢ = argmax ln p(sᵢ | hᵢ)", "Fit each site's weight to that site alone."),
    )
}
