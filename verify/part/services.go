package part

import (
	"path"
	"strconv"

	"github.com/marketplace-index/marketplace-index/verify/rule"
	"github.com/marketplace-index/marketplace-index/verify/schema"
)

const (
	servicesFolder = IvaFolder + "/services"
	// ServiceFile defines the service whose folder it is in.
	ServiceFile = "service.json"
)

func (f *Folder) serviceFolders() []string {
	var folders []string
	for node := range f.Below(servicesFolder) {
		if node.IsFolder() && path.Dir(node.Path) == servicesFolder {
			folders = append(folders, node.Path)
		}
	}
	return folders
}

func (f *Folder) serviceFiles() []string {
	return namesOf(f.serviceFolders(), func(folder string) string { return folder + "/" + ServiceFile })
}

func (r Reader) services() []Service {
	var services []Service
	for _, folder := range r.serviceFolders() {
		r.Log = r.Log.Part()
		if service, ok := r.service(folder); ok {
			services = append(services, service)
		}
	}
	return services
}

func (r Reader) service(folder string) (Service, bool) {
	name, definition := path.Base(folder), r.At(folder+"/"+ServiceFile)
	if !definition.IsFile() && !definition.IsLink() {
		r.Log.Add(rule.Service, rule.Path(folder), "the service %q has no %s", name, ServiceFile)
	} else if !IsIvaName(name) {
		r.Log.Add(rule.Service, rule.Path(folder), "Iva cannot name a systemd unit after the service %q", name)
	}
	file, root := r.open(Source{Path: definition.Path}, rule.Service)
	if root == nil || !schema.Service.Report(r.Log, rule.Service, file, root) || !r.checkCommand(rule.Service, file, root.Get("command")) {
		return Service{}, false
	}
	r.WarnOfBOM(file)
	r.checkProgram(file, root.Get("command"), root.Get("command").Text(), folder)
	r.checkScript(file, root.Get("args"), folder)
	port, err := strconv.ParseFloat(root.Get("port").Literal(), 64) // 8726.0 is a valid port too
	return Service{Name: name, Command: root.Get("command").Text(), Args: root.Get("args").Strings(), Port: int(port)}, err == nil && r.Log.Loads()
}
