"""The candidates that the caller's options and a target leave open."""

from dataclasses import replace

from tensim.model.errors import CheckFailed, InputError, TensimError
from tensim.model.fixed.formats import Form, Formats, Size, products
from tensim.model.stages.input import check_input, input_formats
from tensim.model.stages.scale import SCALINGS
from tensim.model.training.study import Study
from tensim.model.training.target import Target, leaner_forms, likely_forms
from tensim.model.training.terms import TermBank
from tensim.model.training.trial import Candidate, Trial

DAMPINGS = (0.0, 0.5, 1.0)


class Space:
    """Each list holds one setting's choices. `banks` holds the search set's terms under each scaling."""

    def __init__(self, study: Study, target: Target | None) -> None:
        self.study, self.target = study, target
        options, capacity = study.options, target.capacity if target else None
        self._built = target.formats if target else None
        self.ladders = study.ladders(capacity.ranks if capacity else None)
        self.per_modes = {"joint": [False], "per-mode": [True], "auto": [True, False]}[options.similarity]
        if options.similarity == "auto" and len(study.shape) == 1:
            self.per_modes = [False]
        self.dampings = list(DAMPINGS)
        if options.damping is not None or options.landmark_choice == "random":
            self.dampings = [float(options.damping or 0)]
        self.widths = [16, 8] if target else [16]
        if self._built or options.basis_bits:
            self.widths = [self._built.basis_bits if self._built else options.basis_bits or 16]
        self.banks = self._usable_banks()
        self._inputs = {kind: input_formats(study.scaling(kind), study.samples) for kind in self.banks}
        self._rooms: dict[tuple[object, ...], tuple[Formats, int]] = {}

    def candidate(self, scale: str, ranks: tuple[int, ...], per_mode: bool) -> Candidate | None:
        """These settings with as many landmarks as fit, or None if none do."""
        most = self.study.most_landmarks
        wanted = Candidate(scale, ranks, per_mode, self.usual_damping(most), most, self.widths[0])
        return self._placed(wanted, self.formats(wanted, self.widths)) if self.target else wanted

    def usual_damping(self, landmarks: int) -> float:
        """Where most samples are not landmarks, the few that are should look just like the rest."""
        if len(self.dampings) == 1:
            return self.dampings[0]
        return 1.0 if 2 * landmarks <= len(self.study.rows) else 0.5

    def in_each_format(self, candidate: Candidate) -> list[Candidate | None]:
        """The same settings in every form and basis width, each with the landmarks that it has room for."""
        wanted = replace(candidate, landmarks=self.study.most_landmarks)
        choices = self.formats(wanted, self.widths) if self.target else []
        return [self._placed(wanted, [formats]) for formats in choices]

    def trial(self, candidate: Candidate) -> Trial:
        """The candidate on all the samples in use, where the search set is only a part of them."""
        study = self.study
        if study.search_count == len(study.rows):
            return Trial(study, self.banks[candidate.scale], candidate)
        bank = study.bank(candidate.scale, len(study.rows), [[rank] for rank in candidate.ranks])
        return Trial(study, bank, candidate)

    def size(self, candidate: Candidate) -> Size:
        return Size(candidate.landmarks, candidate.ranks, len(self.study.classes), candidate.per_mode)

    def formats(
        self, candidate: Candidate, widths: list[int], measured: tuple[Form, ...] | None = None
    ) -> list[Formats]:
        """The formats that a candidate could take, the fastest and most precise first."""
        if self._built:
            return [self._built]
        shape, imposed = self.study.shape, self.study.options.forms
        fastest = measured or likely_forms(self.banks[candidate.scale].landmarks, self.size(candidate))
        return [
            Formats(shape, *self._inputs[candidate.scale], tuple(forms), bits)
            for forms in ([imposed] if imposed else leaner_forms(fastest, shape))
            for bits in widths
        ]

    def nothing_fits(self) -> TensimError:
        """Why not, for the smallest model that the options allow."""
        assert self.target
        ranks = tuple(ladder[0] for ladder in self.ladders)
        smallest = Candidate(next(iter(self.banks)), ranks, self.per_modes[-1], 0.0, landmarks=1)
        return CheckFailed(
            f"no model fits {self.target.name}, even with 1 landmark and ranks {','.join(map(str, ranks))}: "
            + self.target.problem(self.formats(smallest, self.widths), self.size(smallest))
        )

    def _placed(self, wanted: Candidate, choices: list[Formats]) -> Candidate | None:
        assert self.target
        key = self.size(wanted), *choices
        if key not in self._rooms:
            self._rooms[key] = self.target.best_formats(choices, self.size(wanted))
        formats, count = self._rooms[key]
        work = sum(
            products(formats.shape, mode, form, count * wanted.ranks[mode])
            for mode, form in enumerate(formats.forms)
        )
        return (
            replace(
                wanted,
                damping=self.usual_damping(count),
                landmarks=count,
                basis_bits=formats.basis_bits,
                products=work,
            )
            if count
            else None
        )

    def _usable_banks(self) -> dict[str, TermBank]:
        study = self.study
        kinds = list(SCALINGS) if study.options.scale == "auto" else [study.options.scale]
        if len(kinds) > 1 and not study.scaling("min").offset.any():
            kinds.remove("min")  # the same as none
        refusals = {kind: self._refusal(kind) for kind in kinds}
        if all(refusals.values()):
            raise InputError(refusals[kinds[0]])
        banks = {
            kind: study.bank(kind, study.search_count, self.ladders) for kind in kinds if not refusals[kind]
        }
        banks = {kind: bank for kind, bank in banks.items() if bank.usable.any()}
        if not banks:
            raise InputError("every sample is zero after scaling, so none can be a landmark. Check the data.")
        return banks

    def _refusal(self, kind: str) -> str:
        """Why an existing build's input cannot carry the data under this scaling; empty if it can."""
        try:
            if self._built:
                check_input(
                    self._built.port, self._built.scaler, self.study.scaling(kind), self.study.samples
                )
        except InputError as error:
            return str(error)
        return ""
