{{- /* The files of `mdrscan keys`. The authority's key is kept nowhere, and an upgrade keeps the keys that are in use. */}}
{{- $name := include "mdrscan.name" . }}
{{- $authority := genCA "mdrscan job authority" 3650 }}
{{- $ticket := dict "state" "running" "addresses" (list (print $name ":7000")) "lease_seconds" (int .Values.leaseSeconds) }}
{{- range $role, $file := dict "coordinator" "coordinator.json" "worker" "access.json" }}
{{- $host := print $role ".mdrscan.invalid" }}
{{- $own := genSignedCert $host nil (list $host) 3650 $authority }}
{{- $keys := dict "format_version" 1 "authority" $authority.Cert "certificate" $own.Cert "key" $own.Key }}
{{- $fresh := dict $file (ternary (merge (dict) $ticket $keys) $keys (eq $role "worker") | toJson | b64enc) }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-{{ $role }}
  labels: {{- include "mdrscan.labels" $ | nindent 4 }}
data: {{ (lookup "v1" "Secret" $.Release.Namespace (print $name "-" $role)).data | default $fresh | toJson }}
{{- end }}
