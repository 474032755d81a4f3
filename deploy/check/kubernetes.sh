#!/usr/bin/env bash
# Installs the Helm chart on a real Kubernetes with one node, and evicts a worker and the coordinator in mid-run.
# Needs root, a release build, the image from image.sh, Debian's containerd and containernetworking-plugins, and
# conda-forge's kubernetes, kubernetes-helm, etcd and coredns on the path.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/namespaces.sh"
source "$(dirname "$0")/common.sh"

node=10.99.0.1
docker save mdrscan:check >image.tar
printf 'FROM mdrscan:check\nENTRYPOINT ["sleep", "infinity"]\n' | docker build --quiet --tag mdrscan-pause:check - >/dev/null
docker save mdrscan-pause:check >pause.tar

# The daemons write to fixed places, and the kubelet would change some of the kernel's settings for the whole machine.
mkdir -p /var/lib/{kubelet,cni} cni
for place in /run /var/log /var/lib/{kubelet,cni}; do mount -t tmpfs tmpfs "$place"; done
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=$(mktemp -p /run)
  echo "${setting#*=}" >"$file"
  mount --bind "$file" "/proc/sys/${setting%=*}"
done
mount --make-rshared /
hostname node
ip link add pods type bridge
ip address add $node/24 dev pods
ip link set pods up

cat >cni/pods.conflist <<END
{ "cniVersion": "0.4.0", "name": "pods",
  "plugins": [{ "type": "bridge", "bridge": "pods", "ipam": { "type": "host-local", "subnet": "10.99.0.0/24", "gateway": "$node" } }] }
END
cat >containerd.toml <<END
version = 2
root = "/run/containerd-root"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "mdrscan-pause:check"
restrict_oom_score_adj = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$scratch/cni" }
END
containerd --config containerd.toml >containerd.log 2>&1 &
for archive in image pause; do wait_until ctr --namespace k8s.io images import $archive.tar; done

openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=check -addext "subjectAltName=IP:$node" -keyout tls.key -out tls.crt 2>/dev/null
token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >tokens.csv
export KUBECONFIG=$scratch/kubeconfig HOME=$scratch
cat >"$KUBECONFIG" <<END
{ "apiVersion": "v1", "kind": "Config", "current-context": "check",
  "clusters": [{ "name": "check", "cluster": { "server": "https://$node:6443", "certificate-authority": "$scratch/tls.crt" } }],
  "users": [{ "name": "admin", "user": { "token": "$token" } }],
  "contexts": [{ "name": "check", "context": { "cluster": "check", "user": "admin" } }] }
END
cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
cgroupsPerQOS: false
clusterDNS: [$node]
clusterDomain: cluster.local
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
enforceNodeAllocatable: []
evictionHard: { memory.available: 100Mi }
failSwapOn: false
oomScoreAdj: 0
resolvConf: ""
END
printf '.:53 {\nkubernetes cluster.local {\nkubeconfig %s check\n}\n}\n' "$KUBECONFIG" >Corefile
etcd --data-dir /run/etcd >etcd.log 2>&1 &
kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $node --tls-cert-file tls.crt --tls-private-key-file tls.key \
  --token-auth-file tokens.csv --authorization-mode RBAC --service-account-key-file tls.key --service-account-signing-key-file tls.key \
  --service-account-issuer check --service-cluster-ip-range 10.98.0.0/24 --kubelet-preferred-address-types InternalIP >apiserver.log 2>&1 &
wait_until kubectl get --raw /readyz
kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false >controller.log 2>&1 &
kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false >scheduler.log 2>&1 &
kubelet --kubeconfig "$KUBECONFIG" --config kubelet.yaml --node-ip $node >kubelet.log 2>&1 &
coredns -conf Corefile >coredns.log 2>&1 &
wait_until kubectl wait --for=condition=Ready node/node
wait_until kubectl get serviceaccount default
say "$(kubelet --version) is up"

make_cohort
chown -R 65532:65532 .
kubectl label namespace default pod-security.kubernetes.io/enforce=restricted
kubectl apply --filename - <<END
{ "apiVersion": "v1", "kind": "PersistentVolume", "metadata": { "name": "work" },
  "spec": { "capacity": { "storage": "1Gi" }, "accessModes": ["ReadWriteOnce"], "hostPath": { "path": "$PWD" } } }
{ "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": { "name": "work" },
  "spec": { "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": "1Gi" } } } }
END
# No failure is allowed for, so an eviction must not count as one.
install() {
  helm install "$1" "$project/deploy/helm" --set "claim=work,image.tag=check,out=$1,options={$2}" \
    --set workers.count=2,workers.backoffLimit=0,coordinator.backoffLimit="$3" \
    --set={coordinator,workers}.resources.{requests.cpu=100m,requests.memory=200Mi,limits.cpu=1} >/dev/null
}
evict() {
  pod=$(kubectl get pods --selector "job-name=mdrscan-results-$1" --output 'jsonpath={.items[0].metadata.name}')
  kubectl create --raw "/api/v1/namespaces/default/pods/$pod/eviction" --filename - >/dev/null \
    <<<"{\"apiVersion\": \"policy/v1\", \"kind\": \"Eviction\", \"metadata\": {\"name\": \"$pod\"}}"
}
install results "$(IFS=, && echo "${options[*]}")" 0
wait_until logged worker_joined 2
evict worker
wait_until logged worker_left 1
advance results
evict coordinator
kubectl wait --for=condition=Complete --timeout=5m job/mdrscan-results-{coordinator,worker}
grep '"event":"resumed"' results/run.log
same_tables results
helm uninstall results

install refused --bfile,absent 4
kubectl wait --for='jsonpath={.status.conditions[0].reason}=PodFailurePolicy' --timeout=2m job/mdrscan-refused-coordinator
helm uninstall refused --cascade foreground --wait
passed
