mode: observe
maxMode: enforce
causes:
  image-pull-failing: {grace: 1h, action: remedy}
airflow:
- namespace: airflow
  url: http://airflow-api-server.airflow:8080
  executor: kubernetes
  credentialsFile: /etc/airflow/login
notify:
  labels: [team]
  alertmanager: {url: "http://alertmanager.monitoring:9093"}
  slack: {urlFile: /etc/unstick-slack/url}
