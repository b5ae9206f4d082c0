"""The files in deploy/, as far as they can be checked with no container engine or cluster."""

import json
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from string import Template

import httpx
import kubernetes_validate
import pytest
import redis
import yaml

from tests.support.servers import free_port, missing
from tests.support.waiting import wait_until
from worker import samples
from worker.demo import files

DEPLOY = Path(__file__).parents[2] / "deploy"
TOKEN = "0123456789abcdef" * 4
EVENT = {"type": "project.completed", "project_id": "news", "source": samples.NEWS}
# Once it has shut down in good order, uvicorn raises the signal again.
STOPPED = {0, -signal.SIGTERM}
# Another installation's figures, which would raise alerts and add workers.
IN_TROUBLE = [
    {"series": 'labelscore_up{server="database"}', "values": "0x30"},
    {"series": 'labelscore_jobs{state="dead"}', "values": "9x30"},
    {"series": 'labelscore_queue_depth{queue="jobs"}', "values": "900x30"},
]


def resources():
    folder = DEPLOY / "kubernetes"
    listed = yaml.safe_load((folder / "kustomization.yaml").read_text())["resources"]
    return [each for name in listed for each in yaml.safe_load_all((folder / name).read_text())]


def resource(kind):
    [found] = [each for each in resources() if each["kind"] == kind]
    return found


def deployments():
    return {each["metadata"]["name"]: each for each in resources() if each["kind"] == "Deployment"}


def answer(url):
    """The body, if the server is there and the status is 200."""
    with suppress(httpx.TransportError):
        response = httpx.get(url, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=30)
        return response.status_code == 200 and response.text


def test_the_kubernetes_resources_fit_their_schemas():
    built_in = [each for each in resources() if each["apiVersion"] in ("v1", "apps/v1")]

    assert len(built_in) == 4
    for each in built_in:
        kubernetes_validate.validate(each, "1.33", strict=True)


def test_no_new_pod_runs_labelscore_until_every_old_pod_has_ended():
    specs = [each["spec"] for each in deployments().values()]
    pods = [spec["template"]["spec"] for spec in specs]

    assert [spec["strategy"] for spec in specs] == [{"type": "Recreate"}] * 2
    for pod in pods:
        [(program, seconds)] = [each["command"] for each in pod["initContainers"]]
        assert program == "sleep"
        assert int(seconds) >= max(each["terminationGracePeriodSeconds"] for each in pods)


def test_the_most_pods_at_once_stay_within_postgresqls_default_connections():
    manual = " ".join((DEPLOY.parent / "docs/deployment.md").read_text().split())
    sizing = r"(\d+) for each slot, (\d+) for each worker .*? (\d+) for each web .*? come to (\d+)"
    for_slot, for_worker, for_web, stated = map(int, re.search(sizing, manual).groups())
    web, worker = (deployments()[f"labelscore-{name}"]["spec"] for name in ("web", "worker"))
    arguments = worker["template"]["spec"]["containers"][0]["args"]
    slots = int(arguments[arguments.index("--concurrency") + 1])

    workers = most_pods(worker, resource("ScaledObject")["spec"]["maxReplicaCount"])
    needed = workers * (slots * for_slot + for_worker) + most_pods(web, web["replicas"]) * for_web

    # Three of the 100 are kept for superusers.
    assert stated == needed <= 97


def most_pods(deployment, replicas):
    """In a rolling update, old pods that are stopping may last until all the new ones run."""
    return replicas if deployment.get("strategy") == {"type": "Recreate"} else 2 * replicas


def test_the_alerts_and_the_scaling_query_answer_as_meant_and_ignore_other_namespaces(tmp_path):
    promtool = shutil.which("promtool") or missing("promtool")
    [trigger] = resource("ScaledObject")["spec"]["triggers"]
    text = Path(__file__).with_name("alert_cases.yaml").read_text()
    cases = yaml.safe_load(text.replace("THE_SCALING_QUERY", trigger["metadata"]["query"]))
    for case in cases["tests"]:
        own = [in_namespace(each, "labelscore") for each in case.get("input_series", [])]
        case["input_series"] = own + [in_namespace(each, "other") for each in IN_TROUBLE]
    (tmp_path / "cases.yaml").write_text(yaml.safe_dump(cases))
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(resource("PrometheusRule")["spec"]))

    command = [promtool, "test", "rules", tmp_path / "cases.yaml"]
    done = subprocess.run(command, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr


def in_namespace(series, namespace):
    name, _, labels = series["series"].partition("{")
    return series | {"series": f'{name}{{namespace="{namespace}",{labels or "}"}'}


def test_the_plain_rules_are_the_clusters_without_its_namespace():
    text = (DEPLOY / "kubernetes/alerts.yaml").read_text()
    namespace = yaml.safe_load((DEPLOY / "kubernetes/kustomization.yaml").read_text())["namespace"]
    selector = f'namespace="{namespace}"'
    for naming in (f"{{{selector}}}", f"{selector},", f", namespace: {namespace}"):
        text = text.replace(naming, "")

    assert yaml.safe_load(text)["spec"] == yaml.safe_load((DEPLOY / "alerts.yaml").read_text())
    for kind in ("PrometheusRule", "ServiceMonitor"):
        assert "release" in resource(kind)["metadata"]["labels"]


@pytest.fixture
def compose(postgres_url, tmp_path):
    """compose.yaml's services, with their hosts on loopback and ports of their own."""
    text = re.sub(r":\?[^}]*}", "}", (DEPLOY / "compose.yaml").read_text())
    moved = {port: str(free_port()) for port in ("6379", "8000", "8001")} | {
        "@redis": "@127.0.0.1",
        "postgres:5432/labelscore": postgres_url.partition("@")[2],
    }
    text = re.sub("|".join(moved), lambda found: moved[found[0]], text)
    secrets = dict.fromkeys(["POSTGRES_PASSWORD", "REDIS_PASSWORD", "LABELSCORE_API_TOKEN"], TOKEN)
    return yaml.safe_load(Template(text).substitute(secrets, SOURCES=tmp_path))["services"]


@pytest.fixture
def compose_redis(compose, tmp_path_factory):
    program, *options = compose["redis"]["command"]
    port = compose["redis"]["ports"][0].rpartition(":")[2]
    command = [shutil.which(program) or missing(program), *options, "--bind", "127.0.0.1"]
    with subprocess.Popen(
        [*command, "--port", port], cwd=tmp_path_factory.mktemp("redis")
    ) as server:
        yield redis.Redis.from_url(compose["worker"]["environment"]["LABELSCORE_REDIS_URL"])
        server.kill()


def test_the_compose_services_score_a_project_as_plain_processes(
    compose, compose_redis, labelscore, source_root
):
    files.save(source_root)
    services = [compose["worker"], compose["web"]]
    started = [labelscore.start(*each["command"], env=each["environment"]) for each in services]
    for service in services:
        check = [sys.executable, *service["healthcheck"]["test"][2:]]
        wait_until(lambda check=check: not subprocess.run(check, capture_output=True).returncode)
    web = f"http://127.0.0.1:{compose['web']['command'][-1]}"

    compose_redis.lpush("labelscore:events", json.dumps(EVENT))

    assert "gazetteer" in wait_until(lambda: answer(f"{web}/api/projects/news/metrics"))
    assert compose_redis.config_get("appendonly", "maxmemory-policy") == {
        "appendonly": "yes",
        "maxmemory-policy": "noeviction",
    }
    assert answer(f"{web}/healthz")
    assert httpx.get(f"{web}/metrics").status_code == 401
    queried = re.findall(r'labelscore_\w+(?:{\w+="\w+"})?', _queries())
    assert queried
    metrics = answer(f"{web}/metrics")
    assert [series for series in queried if f"\n{series}" not in metrics] == []
    grace = int(compose["worker"]["stop_grace_period"].removesuffix("s"))
    assert {process.stop(grace) for process in started} <= STOPPED


def _queries():
    scaling = (DEPLOY / "kubernetes/scaling.yaml").read_text()
    return (DEPLOY / "alerts.yaml").read_text() + re.sub(r'namespace="\w+",', "", scaling)


@pytest.mark.parametrize("name", ["labelscore-web", "labelscore-worker"])
def test_a_pods_command_answers_its_probes_and_writes_nothing_to_its_home(
    name, postgres_url, redis_server, labelscore, home
):
    pod = deployments()[name]["spec"]["template"]["spec"]
    [container] = pod["containers"]
    [declared] = container["ports"]
    port = free_port()
    arguments = [port if a == str(declared["containerPort"]) else a for a in container["args"]]

    process = labelscore.start(*arguments, env={"LABELSCORE_API_TOKEN": TOKEN})

    wait_until(lambda: answer(f"http://127.0.0.1:{port}/livez"), what=process.output)
    for kind in ("startupProbe", "livenessProbe", "readinessProbe"):
        probe = container[kind]["httpGet"]
        assert probe["port"] == declared["name"]
        # The kubelet has no token, and names the pod's address as the host.
        url = f"http://127.0.0.1:{port}{probe['path']}"
        assert httpx.get(url, headers={"Host": "pod"}, timeout=30).status_code == 200
    assert process.stop(pod["terminationGracePeriodSeconds"]) in STOPPED
    assert list(home.iterdir()) == []
