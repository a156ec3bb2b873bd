.DEFAULT_GOAL := help
PYTHON ?= python3

# Options reach the commands as OPS_* variables, so neither make nor a shell ever reads their text.
# Those that narrow or aim a command count from the environment too: `DRY_RUN=1 make rerun` must not clear anything.
OPTIONS := $(sort $(filter CONTEXT DRY_RUN DAG RUN TASK CONF,$(.VARIABLES)) \
	$(foreach name,$(filter-out PYTHON,$(.VARIABLES)),$(if $(filter command line,$(origin $(name))),$(name))))
$(foreach name,$(OPTIONS),$(eval unexport $(name))$(eval export OPS_$(name) = $$(value $(name))))
MAKEOVERRIDES :=

# `$(python) LOCKS ARGUMENTS` runs Python in .local/venv, once those locks are installed there.
python = @exec $(PYTHON) ops/bootstrap.py
ops = $(python) ops -m ops $@

.PHONY: $(shell sed -n 's/^\([a-z0-9-]*\):.*/\1/p' Makefile)

help: ## List the targets
	@awk -F ':.*## ' '/^##@/ {print "\n" substr($$0, 5)} /^[a-z0-9-]+:.*## / {printf "  %-14s %s\n", $$1, $$2}' Makefile

##@ Without Docker
demo: ## Run the pipelines on Airflow and an embedded PostgreSQL [DAG=] [UI=1] [SAMPLES=folder]
	$(python) ops,airflow,jobs -m ops $@
test: ## Run every test that needs no cluster [K=pattern]
	$(python) all -m pytest -n auto --maxprocesses 4 --dist worksteal --ignore tests/e2e --ignore tests/drills -k "$$OPS_K"
lint: ## Run the linter and the type checker
	$(python) all -m ops $@

##@ The local cluster
up: ## Create or update the platform on kind [SAMPLES=folder] [EXTRA_DAGS=folder]
	$(ops)
down: ## Delete the cluster and its data [YES=1]
	$(ops)
doctor: ## Check this machine, and print the fix for each fault
	$(ops)
psql: ## Open the warehouse [SQL=]
	$(ops)
secret: ## Set a Secret's value from standard input: NAME= KEY= [SHOW=1]
	$(ops)

##@ Pipelines
run: ## Start a run and follow it: DAG= [CONF=json]
	$(ops)
backfill: ## Run an interval pipeline over past days: DAG= FROM= TO=
	$(ops)
rerun: ## Clear failed tasks and the runs that waited on them: DAG= [RUN=] [TASK=] [DRY_RUN=1] [CONTEXT=]
	$(ops)

##@ On call (CONTEXT= picks a real cluster)
status: ## Show health, steps in flight, failures and last loads
	$(ops)
logs: ## Follow task pods, or print a stored log [DAG=] [RUN=] [TASK=]
	$(ops)
why: ## Say why a task failed or is stuck [DAG=] [RUN=] [TASK=]
	$(ops)

##@ GitOps
render: ## Write an environment's manifests: ENV= OUT=
	$(ops)
diff: ## Compare them with the last release: ENV=
	$(ops)
release: ## Commit them to the environment's branch: ENV= [PUSH=1]
	$(ops)
argocd: ## Rehearse on kind, with ArgoCD deploying; ENV=production prints its Application
	$(ops)

##@ Upgrades
upgrade-check: ## Report what an upgrade would break: CHART= [AIRFLOW=]
	$(ops)
lock: ## Lock the Python packages and the chart's digest again [UPGRADE=1]
	$(ops)
backup: ## Save and verify the metadata database [OUT=] [CONTEXT=]
	$(ops)
restore: ## Bring a backup back: FILE= [CONTEXT=]
	$(ops)

##@ Proof on the cluster
e2e: ## Test the platform on kind [K=pattern]
	$(python) all -m pytest tests/e2e -v -k "$$OPS_K"
drills: ## Cause faults, syncs and upgrades on kind; deletes the cluster and its data [K=pattern]
	$(python) all -m pytest tests/drills -v -k "$$OPS_K"
bench: ## Compare with the alternatives, side by side [ONLY=steps|loads|paging] [ROUNDS=]
	$(python) all -m benchmarks
