{{- $claim := required "set claim to the PersistentVolumeClaim that holds the inputs" .Values.claim }}
{{- if not (and (kindIs "slice" .Values.options) .Values.options) }}
{{- fail "set options to a list of the options of mdrscan run, as in {--bfile,cohort}" }}
{{- end }}
{{- /* A pod that was evicted from a lost node may hold the directory for a while. */}}
{{- $arguments := list "--listen=[::]:7000" "--keys=/keys/coordinator.json" "--wait=600" (print "--lease=" (int .Values.leaseSeconds)) (print "--out=" .Values.out) }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "mdrscan.name" . }}-coordinator
  labels: {{- include "mdrscan.labels" . | nindent 4 }}
spec:
  backoffLimit: {{ .Values.coordinator.backoffLimit }}
  {{- include "mdrscan.job" (dict "root" . "role" "coordinator" "values" .Values.coordinator "arguments" (concat $arguments .Values.options) "claim" $claim) | nindent 2 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "mdrscan.name" . }}
  labels: {{- include "mdrscan.labels" . | nindent 4 }}
spec:
  clusterIP: None
  ipFamilyPolicy: PreferDualStack
  selector:
    {{- include "mdrscan.labels" . | nindent 4 }}
    app.kubernetes.io/component: coordinator
  ports:
    - { name: grpc, port: 7000 }
