"""Puts task instances into a state, which Airflow's API cannot do for "queued".

It writes to SQLite directly, because importing Airflow takes seconds.
"""

import argparse
import pickle
import sqlite3
import sys
import uuid
from contextlib import closing
from datetime import datetime, timedelta, timezone
from pathlib import Path

DAG = "lab"
FINISHED = ["success", "failed", "skipped", "upstream_failed", "removed"]
UNFINISHED = ["none", "scheduled", "queued", "running", "deferred", "restarting", "up_for_retry", "up_for_reschedule"]


def arguments():
    parser = argparse.ArgumentParser(prog="airflow put")
    parser.add_argument("run", metavar="RUN_ID")
    parser.add_argument("task", metavar="TASK")
    parser.add_argument("state", metavar="STATE", choices=UNFINISHED + FINISHED)
    parser.add_argument("ago", metavar="QUEUED_SECONDS_AGO", type=int)
    parser.add_argument("count", metavar="MAP_COUNT", type=int, nargs="?")
    args = parser.parse_args(sys.argv[2:])
    if args.count is not None and args.count < 1:
        parser.error("MAP_COUNT must be at least 1")
    return args


def stamp(moment):
    return moment.strftime("%Y-%m-%d %H:%M:%S.%f")


def put(db, args):
    now = datetime.now(timezone.utc)
    (version,) = db.execute(
        "SELECT id FROM dag_version WHERE dag_id = ? ORDER BY version_number DESC", [DAG]
    ).fetchone()
    row = {
        "dag": DAG,
        "run": args.run,
        "task": args.task,
        "version": version,
        "state": None if args.state == "none" else args.state,
        "now": stamp(now),
        "queued": stamp(now - timedelta(seconds=args.ago)),
        "ended": stamp(now) if args.state in FINISHED else None,
        "config": pickle.dumps({}),
    }
    db.execute(
        """INSERT INTO dag_run (dag_id, run_id, run_type, triggered_by, state, conf, run_after,
                                start_date, updated_at, log_template_id, created_dag_version_id)
           VALUES (:dag, :run, 'manual', 'TEST', 'running', '{}', :queued,
                   :queued, :now, (SELECT max(id) FROM log_template), :version)
           ON CONFLICT (dag_id, run_id) DO NOTHING""",
        row,
    )
    indexes = [-1] if args.count is None else range(args.count)
    db.executemany(
        """INSERT INTO task_instance (id, dag_id, run_id, task_id, map_index, dag_version_id, state,
                                      queued_dttm, end_date, updated_at, try_number, max_tries, hostname,
                                      unixname, pool, pool_slots, queue, priority_weight, executor_config)
           VALUES (:id, :dag, :run, :task, :index, :version, :state,
                   :queued, :ended, :now, 1, 2, '',
                   'airflow', 'default_pool', 1, 'default', 1, :config)
           ON CONFLICT (dag_id, task_id, run_id, map_index) DO UPDATE
           SET state = :state, queued_dttm = :queued, end_date = :ended, updated_at = :now""",
        [row | {"id": str(uuid.uuid4()), "index": index} for index in indexes],
    )


def main():
    database, args = Path(sys.argv[1]), arguments()
    if not database.exists():
        sys.exit(f"airflow put: {database} does not exist: run 'airflow up' first")
    with closing(sqlite3.connect(database, timeout=30)) as db, db:
        put(db, args)


if __name__ == "__main__":
    main()
