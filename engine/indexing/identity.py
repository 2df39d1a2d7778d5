"""Which record a file that has just been read belongs to. Its content decides first, and only then its name."""

from collections.abc import Callable

from pixhound.colour.regions import AREAS
from pixhound.descriptors.colour import ColourShares
from pixhound.descriptors.outline import Outline
from pixhound.indexing.edits import Appearance, is_edit
from pixhound.indexing.extract import Extracted
from pixhound.indexing.plan import Plan
from pixhound.indexing.upkeep import STAND_IN, bring_back, retire
from pixhound.keywords.links import has_user_work, pass_on
from pixhound.schema.schema import read_schema
from pixhound.sources.access import digest_at, exists, is_folder, source_of
from pixhound.sources.keys import lineage, parent, resolver, within
from pixhound.store.records import REMOVED, Attributes, Content, Record, State
from pixhound.store.tables import Tables

Outcome = tuple[str, int]  # what became of a file, and the id of its photo

_MOST_CHECKED = 8  # of the live records with one content


class Placer:
    """Gives the files of one run their records."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._resolve: Callable[[bytes], bytes] = resolver()
        self._changed_paths = {job.path for job in plan.changed.values()}
        self._displaced: dict[bytes, int] = {}  # the photos that have moved away from changed paths
        # For a removed folder and the place where it seems to be now, the photos that have turned up there.
        self.removals_moved: dict[tuple[bytes, bytes], list[bytes]] = {}

    def record_at(self, tables: Tables, path: bytes) -> Record | None:
        return tables.record_at(path) if path in self._changed_paths else None

    def place(self, tables: Tables, item: Extracted) -> Outcome:
        here = self.record_at(tables, item.file.path)
        if here and here.content.digest == item.content.digest:
            tables.put_record(Record(here.id, item.file, item.content), here, item.attributes)
            return "unchanged" if here.file[:3] == item.file[:3] else "updated", here.id
        former = self._former_self(tables, item)
        reverted = here and former and former.retired and tables.entry("heirs", former.id) == here.id
        if here and (reverted or (not former and _is_edit(tables, here, item))):
            _leave_stand_in(tables, here)
            tables.put_record(Record(here.id, item.file, item.content), here, item.attributes)
            return "updated", here.id
        if here:
            retire(tables, [here.id])
        if former:
            return self._follow(tables, former, item)
        record = Record(tables.count_up("last_id"), item.file, item.content)
        tables.put_record(record, None, item.attributes)
        # A photo that was backed up and then edited looks renamed and replaced, except that the two are alike.
        moved = tables.record(self._displaced.get(item.file.path, 0))
        if moved and has_user_work(tables, moved.id) and _is_edit(tables, moved, item):
            pass_on(tables, moved.id, record.id)
        return "updated" if here else "added", record.id

    def _follow(self, tables: Tables, former: Record, item: Extracted) -> Outcome:
        record = Record(former.id, item.file, item.content)
        if former.state == State.REMOVED and not self._is_asked_for(tables, former, item.file.path):
            tables.put_record(record._replace(state=State.REMOVED), former)
            tables.set_note("rules", item.file.path, REMOVED)
            return "kept out", record.id
        if former.retired:
            bring_back(tables, record, former, item.attributes)
            return "restored", record.id
        self._displaced[former.file.path] = former.id
        if not is_folder(parent(former.file.path)):  # its drive may only be unplugged
            _leave_stand_in(tables, former)
        tables.put_record(record, former, item.attributes)
        return "moved", record.id

    def _is_asked_for(self, tables: Tables, former: Record, path: bytes) -> bool:
        """Whether a removed photo that has turned up at `path` has been indexed by name."""
        if path == former.file.path:  # the walk has come here, so the rule that kept it out has been lifted
            return True
        removed = next((top for top in lineage(former.file.path) if tables.note("rules", top) == REMOVED), None)
        moved = path
        if removed and not exists(removed) and path.endswith(below := former.file.path[len(removed) :]):
            moved = path.removesuffix(below)
        if any(within(path, named) and within(named, moved) for named in self._plan.new_roots):
            return True
        if removed and moved != path:
            self.removals_moved.setdefault((removed, moved), []).append(path)
        return False

    def _former_self(self, tables: Tables, item: Extracted) -> Record | None:
        """The record of this very content, if its file has gone, is this one, or now holds something else."""
        path, digest = item.file.path, item.content.digest
        if not tables.has_content(digest):
            return None

        def candidates(retired: bool) -> list[Record]:
            ids = tables.copies(digest, retired, like=path) + tables.copies(digest, retired, most=_MOST_CHECKED)
            return list(tables.records(dict.fromkeys(ids)))

        retired = candidates(retired=True)
        # A file that was here before comes first. A record that has handed its tags on has the weakest claim.
        retired.sort(key=lambda record: (record.file.path != path, tables.entry("heirs", record.id) is not None))
        if retired and retired[0].file.path == path:
            return retired[0]
        for record in retired:
            # A photo that was removed but is still on disk has not moved here.
            if record.file.stamp != STAND_IN and (record.state == State.GONE or not _still_holds(record)):
                return record
        for record in candidates(retired=False)[: 2 * _MOST_CHECKED]:
            is_link = self._resolve(record.file.path) == path  # a link stands where it was
            if is_link or not _still_holds(record, self._changed_paths):
                return record
        return next((record for record in retired if record.state == State.GONE), None)


def _leave_stand_in(tables: Tables, record: Record) -> None:
    """A photo's id and tags are going to another file. Should this one turn up again, it shares them."""
    if has_user_work(tables, record.id):
        id, file = tables.count_up("last_id"), record.file._replace(stamp=STAND_IN)
        tables.put_record(Record(id, file, record.content, State.GONE), None)
        tables.set_entry("heirs", id, record.id)


def _is_edit(tables: Tables, old: Record, new: Extracted) -> bool:
    schema = read_schema(tables)
    colour, outline = schema[ColourShares], schema[Outline]

    def appearance(content: Content, attributes: Attributes) -> Appearance:
        shares, greys = (each.spec.decode([attributes[each.table]])[0] for each in (colour, outline))
        return Appearance(content.taken, greys, max(AREAS @ shares) / colour.whole)

    before = tables.attributes_of(old.id)
    if not before.keys() >= {colour.table, outline.table}:
        return False
    return is_edit(appearance(old.content, before), appearance(new.content, new.attributes))


def _still_holds(record: Record, changed: set[bytes] | None = None) -> bool:
    """Whether a record's file is there with its content. If that cannot be told, it is taken to be."""
    try:
        status = source_of(record.file.path).stat(record.file.path)
        if (status.st_size, status.st_mtime_ns) == record.file[1:3] and record.file.path not in (changed or ()):
            return True
        return digest_at(record.file.path) == record.content.digest
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError:
        return True
