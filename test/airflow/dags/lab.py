"""The DAG whose task instances the tests put into states. It never runs."""

from airflow.sdk import dag, task


@dag(dag_id="lab", schedule=None)
def lab():
    @task(retries=2)
    def extract():
        pass

    @task
    def transform():
        pass

    @task
    def load():
        pass

    @task
    def mapped(part):
        pass

    extract() >> transform() >> load()
    mapped.expand(part=[0, 1, 2])


lab()
